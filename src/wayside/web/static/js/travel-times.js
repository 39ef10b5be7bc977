import { timeChart } from "./chart.js";

const element = document.getElementById("travel-times");
const draw = timeChart(element, "s", [
  { name: "Median", colour: "accent", dots: true },
  { name: "95th percentile", colour: "band-0", dashed: true, dots: true },
]);
draw(JSON.parse(element.dataset.points));
document.querySelector(".links [aria-current]")?.scrollIntoView({ block: "nearest" });
