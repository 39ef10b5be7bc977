// Times on the city's clock, wherever the browser is.

const format = new Intl.DateTimeFormat("en-GB", {
  timeZone: document.documentElement.dataset.zone,
  timeStyle: "medium",
});

export const clockTime = (time) => format.format(new Date(time));
