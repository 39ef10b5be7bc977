// A map of the network. It fetches nothing but the tiles, if the city has set any.

import * as maplibregl from "../vendor/maplibre-gl.mjs";
import { colour, darkScheme, onThemeChange } from "./theme.js";

export const collection = (features) => ({ type: "FeatureCollection", features });

// A style without `glyphs` has its text drawn with the browser's own fonts.
export const FONT = ["Arial", "sans-serif"];

/** `layers()` gives the page's own layers in the present colours; each draws one of `sources`.
 * Where there is no WebGL, the page says so and the promise never settles. */
export function openMap(sources, layers) {
  const container = document.getElementById("map");
  const { tiles } = container.dataset;
  const allLayers = () => [...(tiles ? [tileLayer()] : []), streetLayer(), ...layers()];
  const style = { version: 8, sources: {}, layers: allLayers() };
  for (const name of ["streets", ...sources]) {
    style.sources[name] = { type: "geojson", data: collection([]) };
  }
  if (tiles) style.sources.tiles = { type: "raster", tiles: [tiles], tileSize: 256 };

  return new Promise((resolve) => {
    const map = create(container, style);
    if (!map) {
      document.getElementById("no-map").hidden = false;
      return;
    }
    onThemeChange(() => repaint(map, allLayers()));
    map.once("style.load", () => resolve(map));
  });
}

export function fit(map, positions, animate = false) {
  if (!positions.length) return;
  const bounds = new maplibregl.LngLatBounds();
  for (const position of positions) bounds.extend(position);
  const side = map.getContainer().clientWidth < 600 ? 32 : 56;
  const padding = { top: 64, right: side, left: side, bottom: 104 }; // Clear of the legend.
  map.fitBounds(bounds, { padding, maxZoom: 13, animate, duration: 500 });
}

export function onFeatureClick(map, layer, act) {
  map.on("click", layer, (event) => act(event.features[0].properties));
  map.on("mouseenter", layer, () => (map.getCanvas().style.cursor = "pointer"));
  map.on("mouseleave", layer, () => (map.getCanvas().style.cursor = ""));
}

export const popup = (options) => new maplibregl.Popup({ maxWidth: "20rem", ...options });

function create(container, style) {
  try {
    const map = new maplibregl.Map({
      container,
      style,
      attributionControl: false, // It takes HTML. The page shows the attribution as text.
      dragRotate: false,
      touchPitch: false,
      cooperativeGestures: matchMedia("(pointer: coarse)").matches,
    });
    map.touchZoomRotate.disableRotation();
    map.keyboard.disableRotation();
    map.addControl(new maplibregl.NavigationControl({ showCompass: false }));
    map.addControl(new maplibregl.ScaleControl(), "top-left");
    return map;
  } catch {
    return null;
  }
}

function repaint(map, layers) {
  for (const { id, paint = {} } of layers) {
    for (const [name, value] of Object.entries(paint)) map.setPaintProperty(id, name, value);
  }
}

function tileLayer() {
  const paint = { "raster-saturation": -0.8, "raster-opacity": darkScheme.matches ? 0.3 : 0.7 };
  return { id: "tiles", type: "raster", source: "tiles", paint };
}

function streetLayer() {
  return {
    id: "streets",
    type: "line",
    source: "streets",
    layout: { "line-cap": "round" },
    paint: { "line-color": colour("street"), "line-width": ["+", 0.8, ["*", 4, ["get", "share"]]] },
  };
}
