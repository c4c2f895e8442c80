// Numbers, times and states as the page shows them.

const TONES = {
  up: "good", delivered: "good",
  judging: "live", staged: "live", delivering: "live",
  suspect: "warn", lost: "warn",
  down: "bad", failed: "bad",
};

export const toneOf = (state) => TONES[state] ?? "plain";

export const sum = (items, pick) => items.reduce((total, item) => total + (pick(item) ?? 0), 0);

export const number = (value) =>
  value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });

export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function duration(ms) {
  const seconds = Math.max(ms, 0) / 1000;
  const minutes = Math.floor(seconds / 60);
  const rest = (amount, unit) => (amount ? ` ${amount} ${unit}` : "");

  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${number(seconds)} s`;
  if (minutes < 60) return `${minutes} min${rest(Math.floor(seconds % 60), "s")}`;
  return `${Math.floor(minutes / 60)} h${rest(minutes % 60, "min")}`;
}

// Coarser than a duration, so that a list of them does not flicker.
export function age(ms) {
  const units = [[86400e3, "d"], [3600e3, "h"], [60e3, "min"]];
  const [size, unit] = units.find(([least]) => ms >= 2 * least) ?? [1e3, "s"];

  return `${Math.floor(Math.max(ms, 0) / size)} ${unit}`;
}

export const timeOfDay = (at) => new Date(at).toLocaleTimeString("en-GB");

// With its date, unless that is the same as at `now`.
export function moment(at, now) {
  const day = (time) => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium" });

  return day(at) === day(now) ? timeOfDay(at) : `${day(at)} ${timeOfDay(at)}`;
}

// For an input of the type datetime-local.
export const asFieldValue = (at) =>
  new Date(at - new Date(at).getTimezoneOffset() * 60e3).toISOString().slice(0, 16);

export const dateAndTime = (at) =>
  new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });

// The end, since the start of an id may be a time that many share.
export const shortId = (id) => (id.length > 12 ? `…${id.slice(-8)}` : id);
