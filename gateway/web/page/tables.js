// The backends, the jobs in flight, and what has happened.

import { addressWith } from "./address.js";
import { commandButton, element, pill, withCode } from "./dom.js";
import { age, count, dateAndTime, moment, number, shortId, toneOf } from "./format.js";
import { facts } from "./story.js";

const MAX_SEGMENTS = 16;
const OLD_JOB_MS = 60e3;
const FRESH_ERROR_MS = 5 * 60e3;
const RETRIABLE = new Set(["waiting", "judging"]);

const lastRows = new Map(); // by the table's title

// While the operator is at a row, none comes, goes or moves. Those that stay are still updated.
function keptStill(title, rows, keyOf) {
  const fresh = new Map(rows.map((row) => [keyOf(row), row]));

  return lastRows.get(title).map((row) => fresh.get(keyOf(row)) ?? { ...row, isGone: true });
}

// A column is [class, heading, cell]. The classes place the cells on a phone.
function table({ title, note, above, columns, rows: fresh, keyOf, empty, isStill }) {
  const rows = isStill ? keptStill(title, fresh, keyOf) : fresh;
  const shown = columns.filter(Boolean);
  const row = (item) => element("tr", { "data-key": keyOf(item), class: item.isGone && "gone" },
    shown.map(([kind, , cell]) => element("td", kind, cell(item))));
  const headings = shown.map(([kind, text]) => element("th", kind, text));

  lastRows.set(title, rows);
  return [
    element("header", "", element("h2", "", title),
            element("span", "detail", isStill ? "kept still while you are in it" : note)),
    above,
    rows.length
      ? element("div", "rows", element("table", "",
          element("thead", "", element("tr", "", headings)), element("tbody", "", rows.map(row))))
      : element("p", "empty", empty),
  ];
}

// What an answer has left out.
const gaps = ({ more, keptSince, isIndexing, warning }, cut) => [
  more && cut,
  keptSince && `complete only since ${dateAndTime(keptSince)}`,
  isIndexing && "older stories are still being indexed",
  warning,
];

const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");
const maySteer = ({ contact, gateway }) => contact === "live" && gateway.redis && gateway.maySteer;
const prose = (...text) => element("span", "prose", text);
const time = (at, now) => element("time", { title: dateAndTime(at) }, moment(at, now));
const timeColumn = ({ gateway }, field = "at") =>
  ["time", "Time", (row) => time(row[field], gateway.now)];
const storyLink = (id, text) => element("a", { href: addressWith({ story: id }), title: id }, text);
const submissionColumn = ["id", "Submission", ({ submissionId: id }) => storyLink(id, shortId(id))];
const backendColumn = ["backend", "Backend", ({ backend, backends }) => backends?.join(", ") ?? backend];
const isHere = (known, ...names) => !known.backend || names.includes(known.backend);

function load({ busy, slots }) {
  const segments = Math.min(slots, MAX_SEGMENTS);
  const lit = Math.ceil(busy * segments / slots);

  return element("span", "gauge",
    element("span", "segments",
            Array.from({ length: segments }, (_, index) => element("i", index < lit ? "lit" : ""))),
    `${busy} / ${slots}`);
}

const backendName = ({ name, adapter, group, priority }) => [
  element("a", { href: addressWith({ backend: name }) }, name),
  element("span", "detail", joined(adapter, group !== name && group, priority && `priority ${priority}`)),
];

const backendState = ({ state, sick, isShadow, drained, offHours, busy }) => [
  !offHours && (!drained || state !== "up") && pill(toneOf(state), sick ? "sick" : state),
  Boolean(isShadow) && pill("plain", "shadow"),
  Boolean(drained) && pill("plain", busy ? "draining" : "drained"),
  Boolean(offHours) && pill("plain", "outside its hours"),
];

function absence({ name, absentUntil, hoursEndAt }, { gateway, status }) {
  const { by, reason } = status.control[`drain:${name}`] ?? {};
  const text = joined(by && `drained by ${by}`, reason,
                      absentUntil && `back at ${moment(absentUntil, gateway.now)}`,
                      hoursEndAt && `its hours end at ${moment(hoursEndAt, gateway.now)}`);

  return Boolean(text) && prose(text);
}

const lastError = ({ lastError: text, lastErrorAt }, now) =>
  Boolean(text) && element("span", now - lastErrorAt < FRESH_ERROR_MS ? "prose" : "prose old",
    element("b", "", `${age(now - lastErrorAt)} ago`), " ", text);

// What only a backend's own page has room for.
const particulars = ({ languages }, { total }) => facts({
  Languages: Object.entries(languages ?? {}).map(([id, compiler]) => joined(id, compiler)).join("\n"),
  "In the range": [count(total.delivered, "verdict"), count(total.failedAttempts, "failed attempt"),
                   count(total.overruled, "overruled result")],
  Verdicts: total.verdicts,
});

export function backends(known) {
  const rows = known.status.backends.filter(({ name }) => isHere(known, name));

  return [
    table({
      title: known.backend ? "Backend" : "Backends",
      note: known.backend && element("a", { href: addressWith({ backend: null }) }, "the whole pool"),
      rows,
      keyOf: ({ name }) => name,
      empty: known.backend ? "No running gateway has this backend." : "No backend is listed yet.",
      columns: [
        ["name", "Name", backendName],
        ["state", "State", backendState],
        ["load", "Load", load],
        ["amount results", "Results", ({ results }) => number(results)],
        ["amount failures", "Failures", ({ failures }) => number(failures)],
        ["text", "Notes and last error", (backend) =>
          [absence(backend, known), lastError(backend, known.gateway.now)]],
        maySteer(known) && ["action", "", ({ name, drained, sick }) => [
          Boolean(drained || sick) && commandButton("Enable", `backends/${name}/enable`, "primary"),
          !drained && commandButton("Drain", `backends/${name}/drain`),
        ]],
      ],
    }),
    known.backend && particulars(rows[0] ?? {}, known.timeline),
  ];
}

// Another Runner's histories are not this gateway's to show.
function heldSlot({ backend, instance, jobId }, ownInstances) {
  const isOwn = ownInstances.some(({ id }) => id === instance);
  const job = jobId && ["job ", isOwn ? storyLink(jobId, shortId(jobId)) : shortId(jobId)];

  return element("span", "slot", `${backend}: `, job || "a probe");
}

export const runners = ({ status: { pool, instances }, ...known }) => pool && table({
  title: "Runners",
  note: `that share the pool ${pool.name}`,
  rows: pool.instances,
  keyOf: ({ id }) => id,
  empty: "No Runner is listed yet.",
  columns: [
    ["name", "Name", ({ name, host }) => [element("strong", "", name), element("span", "detail", host)]],
    ["state", "Priority", ({ priority, maxSlots, paused }) => [
      element("span", "", joined(`priority ${priority}`, maxSlots && `at most ${count(maxSlots, "slot")}`)),
      Boolean(paused) && pill("warn", "paused"),
    ]],
    ["state", "Jobs", ({ waiting, judging }) => `${waiting} waiting, ${judging} judging`],
    ["text", "Slots held", ({ id }) => prose(pool.slots
      .filter(({ instance, backend }) => instance === id && isHere(known, backend))
      .map((slot) => heldSlot(slot, instances)))],
  ],
});

export function jobs(known, isStill) {
  const { heldJobs, jobs: held, trials } = known.jobs;
  const heldFor = ({ claimedAt }) => known.gateway.now - claimedAt;
  const rows = [...held, ...trials].filter(({ backend }) => isHere(known, backend));

  return table({
    title: "In flight",
    note: held.length < heldJobs ? `among the oldest ${held.length} of ${number(heldJobs)}` : rows.length,
    rows,
    isStill,
    keyOf: ({ jobId, trialId }) => jobId ?? trialId,
    empty: "No job is held.",
    columns: [
      ["id", "Submission", ({ submissionId: id, trialId }) =>
        (trialId ? `trial ${shortId(trialId)}` : storyLink(id, shortId(id)))],
      ["state", "State", ({ state, attempts, isGone }) => (isGone ? pill("plain", "gone")
        : [pill(toneOf(state), state), attempts > 1 && element("span", "detail", `try ${attempts}`)])],
      ["language", "Language", ({ language }) => language],
      backendColumn,
      ["amount", "Age", (job) => !job.isGone &&
        element("span", heldFor(job) > OLD_JOB_MS ? "warn" : "", age(heldFor(job)))],
      maySteer(known) && ["action", "", ({ jobId, state, isGone }) =>
        jobId && !isGone && RETRIABLE.has(state) && commandButton("Retry", `jobs/${jobId}/retry`)],
    ],
  });
}

// Only a fault is red. A wrong answer is the pool at work.
function outcome({ state, verdict, score, maxScore, previous, failure }) {
  if (state !== "delivered") return [pill(toneOf(state), state), prose(failure?.reason)];

  return element("span", `dotted ${verdict === "Accepted" ? "good" : "plain"}`,
    prose(`${verdict}, ${score} of ${maxScore}`,
          previous && element("span", "detail", ` was ${previous.verdict ?? "not judged"}`)));
}

export function results(known, isStill) {
  const { submissions: rows } = known.results;

  return table({
    title: known.search ? "Search" : "Recent results",
    note: joined(known.search && !known.results.more && `${number(rows.length)} found`,
                 gaps(known.results, `the latest ${rows.length}`)),
    rows,
    isStill,
    keyOf: ({ submissionId }) => submissionId,
    empty: known.search ? "No submission's latest result fits."
                        : `No result ${known.backend ? "in the last day" : "yet"}.`,
    columns: [timeColumn(known, "endedAt"), submissionColumn, ["text", "Result", outcome],
              ["language", "Language", ({ language }) => language], backendColumn],
  });
}

const STANDINGS = {
  needsRejudge: ["bad", "needs a rejudge"],
  requeued: ["live", "queued again"],
  beingJudged: ["live", "being judged"],
  judged: ["good", "judged"],
  dismissed: ["plain", "dismissed"],
};

const cause = ({ count: submissions, backend, reason, command }) => element("li", "",
  element("p", "", element("b", "", count(submissions, "submission")),
          backend && ` on ${backend}`, ": ", reason),
  backend && element("code", "", `aj-gateway doctor --backend ${backend}`),
  element("code", "", command));

export function failures(known, isStill) {
  const { needRejudge, causes, moreCauses, submissions } = known.failed;

  return !known.backend && table({
    title: "Failures",
    note: joined(`${number(needRejudge)} ${needRejudge === 1 ? "needs" : "need"} a rejudge`,
                 moreCauses && `only the ${causes.length} commonest causes are shown`,
                 gaps(known.failed, `the first ${submissions.length}; aj-gateway failures lists all`)),
    above: causes.length > 0 && element("ul", "causes", causes.map(cause)),
    rows: submissions,
    isStill,
    keyOf: ({ submissionId }) => submissionId,
    empty: "No job has failed.",
    columns: [
      ["time", "Failed", ({ failure }) => time(failure.at, 0)],
      ["id", "Submission", ({ submissionId }) => storyLink(submissionId, submissionId)],
      ["state", "Now", ({ failure: { now, times } }) => [
        pill(...STANDINGS[now]),
        times > 1 && element("span", { class: "detail", title: "failed deliveries" }, `×${times}`),
      ]],
      ["text", "Reason", ({ failure: { reason, dismissed } }) =>
        prose(reason, dismissed && element("span", "detail", ` Dismissed by ${dismissed.by}.`))],
      maySteer(known) && ["action", "", ({ submissionId, failure }) =>
        failure.now === "needsRejudge" && commandButton("Dismiss", `failed/${submissionId}/dismiss`)],
    ],
  });
}

const FINDING_TONES = { error: "bad", warning: "warn", over: "good" };

const ABOUT_AN_ID = new Set(["retry", "fail", "dismiss"]);

const eventSubject = ({ action, backend, target, subject }) =>
  (ABOUT_AN_ID.has(action) ? storyLink(target, shortId(target)) : backend || target || subject || "pool");

// What to do about a finding is of no use once it is over.
function eventDetail({ event, state, by, reason }) {
  if (event !== "finding") return joined(by && `by ${by}`, reason);
  return state === "over" ? reason.split(". ")[0] : withCode(reason);
}

export const activity = (known, isStill) => table({
  title: "Activity",
  note: joined("commands, changes of health, and findings",
               gaps(known.journal, `from the latest ${known.journal.events.length}`)),
  rows: known.journal.events
    .filter(({ backend, target, subject }) => isHere(known, backend, target, subject)).reverse(),
  isStill,
  keyOf: ({ id }) => id,
  empty: "Nothing has happened yet.",
  columns: [
    timeColumn(known),
    ["name", "Subject", eventSubject],
    ["state", "Event", ({ action, state }) =>
      pill(action ? "live" : FINDING_TONES[state] ?? toneOf(state), action || state)],
    ["text", "Detail", (event) => prose(eventDetail(event))],
  ],
});

export const differences = ({ comparisons, ...known }, isStill) => comparisons && table({
  title: "Differences",
  note: joined(`${number(comparisons.compared)} compared with a shadow`,
               `${number(comparisons.skipped)} skipped`,
               gaps(comparisons, `from the latest ${comparisons.differences.length}`)),
  rows: comparisons.differences.filter(({ backend, shadow }) => isHere(known, backend, shadow)).reverse(),
  isStill,
  keyOf: ({ id }) => id,
  empty: "No shadow has disagreed.",
  columns: [
    timeColumn(known),
    submissionColumn,
    ["text half", "Reported", ({ backend, verdict, score, maxScore }) =>
      prose(`${backend}: ${verdict}, ${score} of ${maxScore}`)],
    ["text half", "Shadow", ({ shadow, shadowVerdict, shadowScore, shadowMaxScore }) =>
      prose(`${shadow}: ${shadowVerdict}, ${shadowScore} of ${shadowMaxScore}`)],
  ],
});
