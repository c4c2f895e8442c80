// The plots of the figures in Redis. Each is drawn in a box of 100 by 100 and stretched.

import { RANGES, addressWith, chosenRange } from "./address.js";
import { element } from "./dom.js";
import { duration, moment, number, sum } from "./format.js";

const LEAST_SPAN_STEPS = 12;
const LEAST_WINDOW_MS = 30e3; // verdicts come in bursts, so their rate is over so long

// A reading for each step. A step without figures is a gap for the pool, and idle for a backend.
function readings({ since, until, stepMs, points }, isBackend) {
  const byEnd = new Map(points.map((point) => [point.at, point]));
  const idle = isBackend ? { spanMs: stepMs, busySlots: 0 } : {};
  const steps = [];

  for (let at = since - since % stepMs + stepMs; at <= until || byEnd.has(at); at += stepMs)
    steps.push({ ...(byEnd.get(at) ?? idle), at: Math.min(at, until) });
  return steps.map((step, index) => {
    const recent = steps.slice(Math.max(index + 1 - Math.ceil(LEAST_WINDOW_MS / stepMs), 0), index + 1);
    const perMinute = (field) =>
      sum(recent, (each) => each[field]) * 60e3 / sum(recent, ({ spanMs }) => spanMs);

    return step.spanMs
      ? { ...step, rate: perMinute("delivered"), failureRate: perMinute("failed"), recent } : step;
  });
}

const spread = (title, name) => ({
  title, hue: "violet", format: duration, least: 100, round: roundUpTime,
  main: { field: `${name}MedianMs`, unit: "median" },
  second: { field: `${name}P95Ms`, label: "95% within", kind: "dashed" },
});

const PLOTS = [
  {
    title: "Throughput", hue: "blue", format: number, least: 4,
    main: { field: "rate", unit: "a minute" },
    second: { field: "failureRate", label: "failed", kind: "alarm" },
  },
  spread("Claim to verdict", "total"),
  spread("Waiting", "wait"),
  spread("Judging", "judge"),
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

// The top of a scale and its half must each be short enough for the margin.
function roundUpTime(ms) {
  const unit = [3600e3, 60e3].find((each) => ms > each);

  return unit ? Math.ceil(ms / (2 * unit)) * 2 * unit : roundUp(ms);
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
    const hasValue = (index) => value(index) !== undefined;
    // A line of no failures would be a red line for nothing.
    const isDrawn = kind === "alarm"
      ? (index) => hasValue(index) && (value(index - 1) || value(index) || value(index + 1))
      : hasValue;

    return path(kind, stretches(all, isDrawn).map((stretch) => shape(stretch, field)).join(""));
  };

  return element("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    path("grid", "M0,0H100M0,50H100M0,100H100"),
    series("area", plot.main.field, area),
    series(plot.second.kind, plot.second.field, line),
    series("line", plot.main.field, line),
    pointed && path("cursor", `M${x(pointed)},0V100`));
}

const ranges = () => element("nav", { class: "ranges", "aria-label": "Range of the plots" },
  Object.keys(RANGES).map((range) => element("a", {
    href: addressWith({ range }), "aria-current": range === chosenRange() && "true",
  }, range)));

// `pointer` is how far across a plot the pointer is, from 0 to 1, or null.
export function plots({ timeline, backend, status }, pointer) {
  const { until, stepMs, points } = timeline;
  // A pool that has just started would be a sliver at the right.
  const start = Math.min((points[0]?.at ?? until) - stepMs, until - LEAST_SPAN_STEPS * stepMs);
  const since = backend ? timeline.since : Math.max(timeline.since, start);
  const all = readings({ ...timeline, since }, Boolean(backend));
  const x = ({ at }) => ((at - since) * 100 / (until - since)).toFixed(2);
  const pointed = pointer !== null && all.find((reading) => x(reading) >= pointer * 100);
  const shown = pointed ? [pointed] : all.at(-1)?.recent ?? [];

  const figures = PLOTS.map((plot) => {
    const { main, second, format, round = roundUp } = plot;
    const values = all.flatMap((reading) => [reading[main.field] ?? 0, reading[second.field] ?? 0]);
    const top = round(Math.max(plot.least, ...values));
    const figure = (field) => {
      const latest = shown.findLast((reading) => field in reading) ?? (pointed || all.at(-1));

      return Number.isFinite(latest?.[field]) ? format(latest[field]) : "–";
    };

    return element("figure", `card plot ${plot.hue}`,
      element("figcaption", "", element("h3", "", plot.title)),
      element("p", "figure", element("strong", "", figure(main.field)), " ", main.unit),
      element("p", `legend ${second.kind}`, `${second.label} ${figure(second.field)}`),
      element("div", "canvas", drawing(plot, all, x, top, pointed),
              element("span", "scale", element("span", "", format(top)),
                      element("span", "", format(top / 2)), element("span", "", "0"))),
      element("p", "axis", element("span", "", moment(since, until)),
              element("span", "", pointed ? moment(pointed.at, until) : "now")));
  });

  const title = backend ?? (status.pool ? "This Runner" : "The whole pool");

  return [element("header", "", element("h2", "", title), ranges()), figures];
}
