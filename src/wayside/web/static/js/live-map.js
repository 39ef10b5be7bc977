// Checkpoints on the live map: their markers, cards and pulses.

import { FONT, collection, fit, onFeatureClick, openMap, popup } from "./map.js";
import { colour } from "./theme.js";

const MAX_PULSES = 40;
const RADIUS = ["+", 3, ["*", 10, ["get", "size"]]]; // The legend in map.css matches it.
const BANDS = ["0", "1", "2", "3", "unknown"];

export async function openLiveMap() {
  const map = await openMap(["checkpoints"], layers);
  map.addImage("blank", new ImageData(2, 2));
  const card = document.getElementById("checkpoint-card").content.firstElementChild.cloneNode(true);
  const bubble = popup({ offset: 8, closeOnClick: false }).setDOMContent(card);
  const pulses = new Map();
  let places = new Map();
  let chosen = null;
  let isMoved = false;

  const fitAll = () => isMoved || fit(map, [...places.values()].map((p) => p.geometry.coordinates));
  map.on("movestart", (event) => (isMoved ||= Boolean(event.originalEvent)));
  map.on("resize", fitAll);
  map.on("click", () => bubble.remove());
  onFeatureClick(map, "checkpoints", ({ checkpoint }) => {
    chosen = checkpoint;
    fillCard();
    bubble.addTo(map);
  });

  function fillCard() {
    const place = places.get(chosen);
    if (!place) return;
    for (const field of card.querySelectorAll("[data-field]")) {
      field.textContent = place.properties[field.dataset.field];
    }
    card.querySelector("a").href = place.properties.link;
    bubble.setLngLat(place.geometry.coordinates);
  }

  function draw({ streets, checkpoints }) {
    const known = places.size;
    places = new Map(checkpoints.map((place) => [place.properties.checkpoint, place]));
    map.getSource("streets").setData(collection(streets));
    map.getSource("checkpoints").setData(collection(checkpoints));
    if (places.size !== known) fitAll();
    fillCard();
  }

  // A pulse is an element that CSS animates, so the map itself is not redrawn for it.
  function pulse(checkpoint) {
    const place = places.get(checkpoint);
    if (!place || pulses.has(checkpoint) || pulses.size >= MAX_PULSES || document.hidden) return;
    const ring = document.createElement("i");
    const { x, y } = map.project(place.geometry.coordinates);
    ring.className = "pulse";
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
    pulses.set(checkpoint, ring);
    ring.onanimationend = () => {
      ring.remove();
      pulses.delete(checkpoint);
    };
    map.getCanvasContainer().append(ring);
  }

  return { draw, pulse };
}

function layers() {
  const bands = BANDS.flatMap((band) => [band, colour(`band-${band}`)]);
  const isSilent = ["==", ["get", "band"], "silent"];
  const busiestFirst = ["-", 0, ["get", "size"]];
  return [
    {
      id: "checkpoints",
      type: "circle",
      source: "checkpoints",
      layout: { "circle-sort-key": busiestFirst },
      paint: {
        "circle-radius": RADIUS,
        "circle-color": ["match", ["get", "band"], ...bands, colour("land")],
        "circle-stroke-width": 1.5,
        "circle-stroke-color": ["case", isSilent, colour("muted"), colour("land")],
      },
    },
    {
      id: "names",
      type: "symbol",
      source: "checkpoints",
      layout: {
        "text-field": ["get", "name"],
        "text-font": FONT,
        "text-size": 11,
        "text-variable-anchor": ["top", "bottom"],
        "text-radial-offset": ["/", ["+", RADIUS, 6], 11],
        "text-padding": 3,
        "symbol-sort-key": busiestFirst,
      },
      paint: {
        "text-color": colour("muted"),
        "text-halo-color": colour("land"),
        "text-halo-width": 1.5,
      },
    },
    {
      // Names avoid other symbols but not circles, so an invisible symbol covers each marker.
      id: "clearance",
      type: "symbol",
      source: "checkpoints",
      layout: {
        "icon-image": "blank",
        "icon-size": RADIUS,
        "icon-padding": 0,
        "icon-allow-overlap": true,
      },
    },
  ];
}
