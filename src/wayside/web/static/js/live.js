// The live page: joins the summary that htmx refreshes and the feed to the map, chart and list.

import { timeChart } from "./chart.js";
import { reportConnection } from "./connection.js";
import { follow } from "./feed.js";
import { openLiveMap } from "./live-map.js";
import { openStream } from "./stream.js";

const summary = document.getElementById("summary");
const drawFlow = timeChart(document.getElementById("flow"), "reads/h", [
  { name: "Flow", colour: "accent", filled: true },
]);
let names = new Map();
let map = null;

function draw() {
  const headline = document.getElementById("headline");
  if (!headline) return; // An error has taken its place until the next refresh.
  const drawing = JSON.parse(headline.dataset.drawing);
  names = new Map(Object.entries(drawing.names));
  drawFlow(drawing.flow);
  map?.draw(drawing);
}

draw();
summary.addEventListener("htmx:after:swap", draw);

const stream = openStream((checkpoint) => names.get(checkpoint) ?? checkpoint);
let wasLost = false;

const reconnect = follow(
  document.getElementById("stream").dataset.purpose,
  (update, isFirst) => {
    stream.add(update, isFirst);
    if (!isFirst) for (const read of update.reads) map?.pulse(read.checkpoint);
  },
  (isUp) => {
    stream.setConnected(isUp);
    reportConnection("feed", isUp);
    if (isUp && wasLost) summary.dispatchEvent(new Event("refresh"));
    wasLost = !isUp;
  },
);
summary.addEventListener("htmx:error", () => wasLost || reconnect());

openLiveMap().then((opened) => {
  map = opened;
  draw();
});
