// A vehicle's track. Choosing a stop on the map or the timeline chooses it on both.

import { FONT, collection, fit, onFeatureClick, openMap, popup } from "./map.js";
import { colour } from "./theme.js";

const { streets, stops, chosen } = JSON.parse(document.getElementById("track").dataset.drawing);
const timeline = document.getElementById("timeline");
const trips = new Map();
for (const stop of stops) {
  if (!trips.has(stop.trip)) trips.set(stop.trip, []);
  stop.order = String(trips.get(stop.trip).push(stop));
}

const bubble = popup({ offset: 10, closeButton: false, closeOnClick: false, focusAfterOpen: false });
let map = null;
let current = null;
let drawnTrip = null;

function choose(index) {
  current = stops[index];
  const button = timeline.querySelector(`button[data-stop="${index}"]`);
  const bar = timeline.querySelector(`rect[data-trip="${current.trip}"]`);
  for (const old of timeline.querySelectorAll("[aria-current]")) old.removeAttribute("aria-current");
  for (const element of [button, bar]) element.setAttribute("aria-current", "true");
  button.closest("details").open = true;
  reveal(button);
  if (map) draw();
}

/** Scrolls only the timeline: on a phone, scrolling the page would take the map away. */
function reveal(element) {
  const frame = timeline.getBoundingClientRect();
  const { top, bottom } = element.getBoundingClientRect();
  if (top < frame.top || bottom > frame.bottom) timeline.scrollTop += top - frame.top - frame.height / 2;
}

function draw() {
  if (drawnTrip !== current.trip) {
    const trip = trips.get(current.trip);
    map.getSource("trip").setData(collection(features(trip)));
    fit(map, placed(trip).map((stop) => stop.position), drawnTrip !== null);
    drawnTrip = current.trip;
  }
  if (!current.position) bubble.remove();
  else bubble.setLngLat(current.position).setText(`${current.time} · ${current.name}`).addTo(map);
}

const placed = (trip) => trip.filter((stop) => stop.position);

function features(trip) {
  const shown = placed(trip);
  const feature = (type, coordinates, { index, order }) => ({
    type: "Feature",
    geometry: { type, coordinates },
    properties: { index, order },
  });
  const points = shown.map((stop) => feature("Point", stop.position, stop));
  if (shown.length < 2) return points;
  return [feature("LineString", shown.map((stop) => stop.position), shown[0]), ...points];
}

function layers() {
  const isPoint = ["==", ["geometry-type"], "Point"];
  const line = (source, name, width) => ({
    id: `${source}-lines`,
    type: "line",
    source,
    layout: { "line-join": "round", "line-cap": "round" },
    paint: { "line-color": colour(name), "line-width": width },
  });
  const dots = (source, name, radius) => ({
    id: `${source}-stops`,
    type: "circle",
    source,
    filter: isPoint,
    paint: {
      "circle-color": colour(name),
      "circle-radius": radius,
      "circle-stroke-color": colour("land"),
      "circle-stroke-width": 2,
    },
  });
  const numbers = {
    id: "numbers",
    type: "symbol",
    source: "trip",
    filter: isPoint,
    layout: { "text-field": ["get", "order"], "text-font": FONT, "text-size": 12, "text-padding": 0 },
    paint: { "text-color": colour("on-accent") },
  };
  const others = [line("all", "muted", 1.2), dots("all", "muted", 4.5)];
  return [...others, line("trip", "accent", 4), dots("trip", "accent", 11), numbers];
}

timeline.addEventListener("click", (event) => {
  const target = event.target.closest("[data-stop]");
  if (!target || target.matches("details[open] > summary")) return;
  event.preventDefault(); // `choose` opens the trip.
  choose(Number(target.dataset.stop));
});
choose(chosen);

openMap(["all", "trip"], layers).then((opened) => {
  map = opened;
  map.getSource("streets").setData(collection(streets));
  map.getSource("all").setData(collection([...trips.values()].flatMap(features)));
  // The topmost stop wins, so the chosen trip's come before those of other trips.
  onFeatureClick(map, ["all-stops", "trip-stops"], ({ index }) => choose(index));
  draw();
});
