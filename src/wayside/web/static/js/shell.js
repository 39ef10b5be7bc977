// What every page does: the clock, the "/" key, tidy addresses, and loading and offline states.

import { clockTime } from "./clock.js";
import { reportConnection } from "./connection.js";

const main = document.querySelector("main");
const clock = document.getElementById("clock");

if (clock) {
  const tick = () => (clock.textContent = clockTime(Date.now()));
  tick();
  setInterval(tick, 1000);
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("input:not([type=checkbox]), select, textarea")) return;
  const plate = document.getElementById("plate");
  if (plate) {
    plate.focus();
    plate.select();
  } else if (document.querySelector("nav a[href='/track']")) {
    location.assign("/search#plate");
  } else {
    return;
  }
  event.preventDefault();
});

// A preset and typed times replace each other.
for (const range of document.querySelectorAll(".range")) {
  range.querySelector(".presets").addEventListener("click", (event) => {
    if (!event.target.matches("button")) return;
    for (const input of range.querySelectorAll("input")) input.value = "";
  });
  range.addEventListener("input", () => {
    range.querySelector("input[name=range]").value = "";
    range.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", "false");
  });
}

for (const form of document.querySelectorAll("form:not([method=post])")) {
  form.addEventListener("formdata", ({ formData }) => {
    const entries = [...formData];
    for (const [name] of entries) formData.delete(name);
    for (const [name, value] of entries) if (value) formData.append(name, value);
  });
}

document.addEventListener("submit", () => main.setAttribute("aria-busy", "true"));
addEventListener("pageshow", () => main.removeAttribute("aria-busy"));

document.addEventListener("htmx:error", () => reportConnection("pages", false));
document.addEventListener("htmx:after:request", () => reportConnection("pages", true));
