// The colours of theme.css, for what is drawn on a canvas.

export const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");

export const onThemeChange = (repaint) => darkScheme.addEventListener("change", repaint);
