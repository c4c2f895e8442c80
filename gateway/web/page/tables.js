// The backends, the jobs in flight, and what has happened lately.

import { commandButton, element, pill } from "./dom.js";
import { age, dateAndTime, number, shortId, timeOfDay, toneOf } from "./format.js";
import { MAX_KEPT } from "./gateway.js";

const MAX_SEGMENTS = 16;
const OLD_JOB_MS = 60e3;
const FRESH_ERROR_MS = 5 * 60e3;
const RETRIABLE = new Set(["waiting", "judging"]);

// A column is [class, heading, cell]. The classes place the cells on a phone.
function table({ title, note, columns, rows, keyOf, empty }) {
  const shown = columns.filter(Boolean);
  const row = (item) => element("tr", { "data-key": keyOf(item) },
    shown.map(([kind, , cell]) => element("td", kind, cell(item))));
  const headings = shown.map(([kind, text]) => element("th", kind, text));

  return [
    element("header", "", element("h2", "", title), element("span", "detail", note)),
    rows.length
      ? element("div", "rows", element("table", "",
          element("thead", "", element("tr", "", headings)), element("tbody", "", rows.map(row))))
      : element("p", "empty", empty),
  ];
}

const maySteer = ({ contact, gateway }) => contact === "live" && gateway.redis && gateway.maySteer;
const prose = (text) => element("span", { class: "prose", title: text }, text);
const timeColumn = ["time", "Time",
  ({ at }) => element("time", { title: dateAndTime(at) }, timeOfDay(at))];
const submissionColumn = ["name", "Submission", ({ submissionId }) =>
  element("a", { href: `#story=${submissionId}`, title: submissionId }, shortId(submissionId))];
const backendColumn = ["backend", "Backend", ({ backend }) => backend];

function load({ busy, slots }) {
  const segments = Math.min(slots, MAX_SEGMENTS);
  const lit = Math.ceil(busy * segments / slots);

  return element("span", "gauge",
    element("span", "segments",
            Array.from({ length: segments }, (_, index) => element("i", index < lit ? "lit" : ""))),
    `${busy} / ${slots}`);
}

const backendName = ({ name, adapter, group, priority }) => [
  element("strong", "", name),
  element("span", "detail", [adapter, group !== name && group, priority && `priority ${priority}`]
    .filter(Boolean).join(" · ")),
];

const backendState = ({ state, sick, isShadow, drained, busy }) => [
  (!drained || state !== "up") && pill(toneOf(state), sick ? "sick" : state),
  Boolean(isShadow) && pill("plain", "shadow"),
  Boolean(drained) && pill("plain", busy ? "draining" : "drained"),
];

function lastError({ lastError: text, lastErrorAt }, now) {
  const isFresh = now - lastErrorAt < FRESH_ERROR_MS;

  return Boolean(text) && element("span", { class: isFresh ? "prose" : "prose old", title: text },
    element("b", "", `${age(now - lastErrorAt)} ago`), " ", text);
}

export const backends = (known) => table({
  title: "Backends",
  rows: known.status.backends,
  keyOf: ({ name }) => name,
  empty: "No backend is listed yet.",
  columns: [
    ["name", "Name", backendName],
    ["state", "State", backendState],
    ["load", "Load", load],
    ["amount results", "Results", ({ results }) => number(results)],
    ["amount failures", "Failures", ({ failures }) => number(failures)],
    ["text", "Last error", (backend) => lastError(backend, known.gateway.now)],
    maySteer(known) && ["action", "", ({ name, drained, sick }) => [
      Boolean(drained || sick) && commandButton("Enable", `backends/${name}/enable`, "primary"),
      !drained && commandButton("Drain", `backends/${name}/drain`),
    ]],
  ],
});

export function jobs(known) {
  const { heldJobs, jobs: rows } = known.jobs;
  const heldFor = ({ claimedAt }) => known.gateway.now - claimedAt;

  return table({
    title: "In flight",
    note: rows.length < heldJobs ? `the oldest ${rows.length} of ${number(heldJobs)}` : heldJobs,
    rows,
    keyOf: ({ jobId }) => jobId,
    empty: "No job is held.",
    columns: [
      submissionColumn,
      ["state", "State", ({ state, attempts }) =>
        [pill(toneOf(state), state), attempts > 1 && element("span", "detail", `try ${attempts}`)]],
      ["language", "Language", ({ language }) => language],
      backendColumn,
      ["amount", "Age", (job) =>
        element("span", heldFor(job) > OLD_JOB_MS ? "warn" : "", age(heldFor(job)))],
      maySteer(known) && ["action", "", ({ jobId, state }) =>
        RETRIABLE.has(state) && commandButton("Retry", `jobs/${jobId}/retry`)],
    ],
  });
}

// Only a fault is red. A wrong answer is the pool at work.
function outcome({ state, reason }) {
  if (state !== "delivered") return [pill(toneOf(state), state), prose(reason)];
  const tone = reason.startsWith("Accepted") ? "good" : "plain";

  return element("span", `dotted ${tone}`, prose(reason));
}

export const results = (known) => table({
  title: "Recent results",
  rows: known.results,
  keyOf: ({ id }) => id,
  empty: "No result yet.",
  columns: [timeColumn, submissionColumn, ["text", "Result", outcome], backendColumn],
});

function standing({ judgedSince, heldAgain }) {
  if (judgedSince) return pill("good", "judged");
  return heldAgain ? pill("live", "being judged") : pill("bad", "needs a rejudge");
}

export const failures = (known) => table({
  title: "Failures",
  note: "reported to the Server as not judged",
  rows: known.failures,
  keyOf: ({ id }) => id,
  empty: "No job has failed.",
  columns: [
    timeColumn,
    submissionColumn,
    ["state", "Now", ({ times, ...failure }) => [
      standing(failure),
      times > 1 && element("span", { class: "detail", title: "failed deliveries" }, `×${times}`),
    ]],
    ["text", "Reason", ({ reason }) => prose(reason)],
  ],
});

export const activity = (known) => table({
  title: "Activity",
  note: "commands, and changes of health",
  rows: known.activity,
  keyOf: ({ id }) => id,
  empty: "Nothing has happened lately.",
  columns: [
    timeColumn,
    ["name", "Subject", ({ backend, target }) => backend || shortId(target || "pool")],
    ["state", "Event", ({ event, action, state }) =>
      pill(action ? "live" : toneOf(state), action || state || event)],
    ["text", "Detail", ({ by, reason }) => prose(by ? `by ${by}` : reason)],
  ],
});

export const differences = ({ comparisons }) => comparisons && table({
  title: "Differences",
  note: `${number(comparisons.compared)} compared with a shadow, ${number(comparisons.skipped)} skipped` +
    (comparisons.differences.length === MAX_KEPT ? `; the latest ${MAX_KEPT} are shown` : ""),
  rows: [...comparisons.differences].reverse(),
  keyOf: ({ id }) => id,
  empty: "No shadow has disagreed.",
  columns: [
    timeColumn,
    submissionColumn,
    ["text", "Reported", ({ backend, verdict, score, maxScore }) =>
      prose(`${backend}: ${verdict}, ${score} of ${maxScore}`)],
    ["text", "Shadow", ({ shadow, shadowVerdict, shadowScore, shadowMaxScore }) =>
      prose(`${shadow}: ${shadowVerdict}, ${shadowScore} of ${shadowMaxScore}`)],
  ],
});
