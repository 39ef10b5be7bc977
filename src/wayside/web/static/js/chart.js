// Line charts over time. The server sends the city's clock as UTC, so no browser shifts it.

import { colour, onThemeChange } from "./theme.js";

const DAY = "{d} {MMM}";
const HOUR = "{HH}:{mm}";

/** `lines` are `{name, colour, filled, dashed, dots}`. Returns a function that draws rows of
 * `[time, first line's value, second line's value, ...]`. */
export function timeChart(element, unit, lines) {
  const chart = echarts.init(element);
  const paint = () => chart.setOption(options(unit, lines));
  paint();
  onThemeChange(paint);
  new ResizeObserver(() => chart.resize()).observe(element);
  return (rows) =>
    chart.setOption({
      series: lines.map((_, line) => ({ data: rows.map((row) => [row[0], row[line + 1]]) })),
    });
}

function options(unit, lines) {
  const text = { color: colour("muted"), fontFamily: getComputedStyle(document.body).fontFamily };
  const hasLegend = lines.length > 1;
  return {
    useUTC: true,
    animation: false,
    textStyle: text,
    grid: { left: 12, right: 18, top: hasLegend ? 34 : 12, bottom: 8, outerBoundsMode: "same" },
    legend: { show: hasLegend, top: 0, right: 12, textStyle: text },
    tooltip: {
      trigger: "axis",
      renderMode: "richText", // Drawn on the canvas: no HTML, and no inline style.
      confine: true,
      backgroundColor: colour("raised"),
      borderColor: colour("edge"),
      textStyle: { color: colour("text") },
      formatter: (points) => describe(points, unit),
    },
    xAxis: {
      type: "time",
      axisLine: { lineStyle: { color: colour("edge") } },
      axisLabel: {
        ...text,
        hideOverlap: true,
        margin: 10,
        padding: [0, 6],
        formatter: { year: DAY, month: DAY, day: DAY, hour: HOUR, minute: HOUR },
      },
    },
    yAxis: {
      type: "value",
      minInterval: 1,
      splitNumber: 3,
      axisLabel: text,
      splitLine: { lineStyle: { color: colour("line") } },
    },
    series: lines.map((line) => ({
      type: "line",
      name: line.name,
      color: colour(line.colour),
      symbol: "circle",
      showSymbol: Boolean(line.dots),
      symbolSize: 4,
      lineStyle: { width: 1.6, type: line.dashed ? "dashed" : "solid" },
      areaStyle: line.filled ? { opacity: 0.15 } : undefined,
    })),
  };
}

function describe(points, unit) {
  const time = echarts.time.format(points[0].value[0], `${DAY}, ${HOUR}`, true);
  const values = points
    .filter(({ value }) => value[1] !== null)
    .map(({ seriesName, value }) => `${seriesName}: ${value[1].toLocaleString("en")} ${unit}`);
  return [time, ...values].join("\n");
}
