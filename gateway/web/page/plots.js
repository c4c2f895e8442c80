// The three plots of this instance's timeline. Each is drawn in a box of 100 by 100 and stretched.

import { element } from "./dom.js";
import { duration, number, sum, timeOfDay } from "./format.js";

const LEAST_SPAN_MS = 2 * 60e3;
const WINDOW_STEPS = 6; // verdicts come in bursts, so their figures are over half a minute

function readings({ stepMs, points }) {
  return points.map((point, index) => {
    const recent = points.slice(Math.max(index + 1 - WINDOW_STEPS, 0), index + 1);
    const perMinute = 60e3 / (recent.length * stepMs);
    const delivered = sum(recent, (step) => step.delivered);
    const judged = recent.filter((step) => step.delivered);

    return {
      ...point,
      rate: delivered * perMinute,
      failureRate: sum(recent, (step) => step.failed) * perMinute,
      mean: delivered ? sum(judged, (step) => step.meanMs * step.delivered) / delivered : null,
      longest: delivered ? Math.max(...judged.map((step) => step.longestMs)) : null,
    };
  });
}

const PLOTS = [
  {
    title: "Throughput", hue: "blue", format: number, least: 4,
    main: { field: "rate", unit: "a minute" },
    second: { field: "failureRate", label: "failed", kind: "alarm" },
  },
  {
    title: "Time to verdict", hue: "violet", format: duration, least: 100,
    main: { field: "mean", unit: "mean" },
    second: { field: "longest", label: "longest", kind: "dashed" },
  },
  {
    title: "Busy slots", hue: "teal", format: number, least: 2,
    main: { field: "busySlots", unit: "in use" },
    second: { field: "usableSlots", label: "usable", kind: "dashed" },
  },
];

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));

  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].find((factor) => factor * power >= value) * power;
}

// The stretches of readings that have a value to draw.
function stretches(all, isDrawn) {
  const found = [];

  all.forEach((reading, index) => {
    if (!isDrawn(index)) return;
    if (index === 0 || !isDrawn(index - 1)) found.push([]);
    found.at(-1).push(reading);
  });
  return found;
}

function drawing(plot, all, x, top, pointed) {
  const y = (value) => (100 - value * 100 / top).toFixed(1);
  const line = (stretch, field) =>
    `M${stretch.map((reading) => `${x(reading)},${y(reading[field])}`).join("L")}h0`;
  const area = (stretch, field) => `${line(stretch, field)}V100H${x(stretch[0])}Z`;
  const path = (kind, d) => element("path", { class: kind, d });
  const series = (kind, field, shape) => {
    const value = (index) => all[index]?.[field];
    // A line of no failures would be a red line for nothing.
    const isDrawn = kind === "alarm"
      ? (index) => value(index - 1) || value(index) || value(index + 1)
      : (index) => value(index) !== null;

    return path(kind, stretches(all, isDrawn).map((stretch) => shape(stretch, field)).join(""));
  };

  return element("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    path("grid", "M0,0H100M0,50H100M0,100H100"),
    series("area", plot.main.field, area),
    series(plot.second.kind, plot.second.field, line),
    series("line", plot.main.field, line),
    pointed && path("cursor", `M${x(pointed)},0V100`));
}

// `pointer` is how far across a plot the pointer is, from 0 to 1, or null.
export function plots({ timeline, gateway }, pointer) {
  const all = readings(timeline);
  const end = all.at(-1)?.at ?? gateway.now;
  const span = Math.max(end - (all[0]?.at ?? end), LEAST_SPAN_MS);
  const x = ({ at }) => (100 - (end - at) * 100 / span).toFixed(2);
  const pointed = pointer !== null && all.find((reading) => x(reading) >= pointer * 100);
  const shown = pointed || all.at(-1);

  return PLOTS.map((plot) => {
    const { main, second, format } = plot;
    const values = all.flatMap((reading) => [reading[main.field], reading[second.field]]);
    const top = roundUp(Math.max(plot.least, ...values));
    const figure = (field) => (Number.isFinite(shown?.[field]) ? format(shown[field]) : "–");

    return element("figure", `card plot ${plot.hue}`,
      element("figcaption", "", element("h2", "", plot.title),
              element("span", `legend ${second.kind}`, `${second.label} ${figure(second.field)}`)),
      element("p", "figure", element("strong", "", figure(main.field)), " ", main.unit),
      element("div", "canvas", drawing(plot, all, x, top, pointed),
              element("span", "scale", element("span", "", format(top)),
                      element("span", "", format(top / 2)), element("span", "", "0"))),
      element("p", "axis", element("span", "", timeOfDay(end - span)),
              element("span", "", pointed ? timeOfDay(pointed.at) : "now")));
  });
}
