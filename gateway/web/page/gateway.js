// Talks to the gateway, and keeps what it last said. Paths are relative, for a proxy's sake.

const TOKEN_KEY = "aj-gateway-token";
const TIMEOUTS_MS = { GET: 8000, POST: 30000 }; // the gateway gives up on Redis sooner
const FAILURES_MS = 5000; // they cost Redis the most
const MAX_JOBS = 50;
export const MAX_KEPT = 50; // of results, of activity, and of differences
const ENDS = new Set(["delivered", "failed", "lost", "released"]);

export const known = {
  contact: "none", // or live, locked, lost
  gateway: null,
  timeline: null,
  status: null,
  jobs: null,
  failures: [], // these three have the newest first
  results: [],
  activity: [],
  comparisons: null, // only in a pool with a shadow
};

let lastEventId = null;
let failuresDueAt = 0;

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function setToken(token) {
  // The gateway has no token with other characters, and a header could not carry it.
  if (/^[!-~]+$/.test(token)) sessionStorage.setItem(TOKEN_KEY, token);
  else sessionStorage.removeItem(TOKEN_KEY);
}

export async function ask(path, method = "GET") {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(`api/${path}`, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(TIMEOUTS_MS[method]),
  });
  const answer = await response.json();

  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}

async function readEvents() {
  const { events } = await ask(`events?limit=1000${lastEventId ? `&after=${lastEventId}` : ""}`);
  const add = (list, isWanted) =>
    [...events.filter(isWanted).reverse(), ...list].slice(0, MAX_KEPT);

  if (events.some(({ state }) => state === "failed")) failuresDueAt = 0;
  lastEventId = events.at(-1)?.id ?? lastEventId;
  known.results = add(known.results, ({ event, state }) => event === "job" && ENDS.has(state));
  known.activity = add(known.activity, ({ event }) => event !== "job");
}

// The Server delivers a failed job several times, so each submission gets one entry.
async function readFailures() {
  const { failures } = await ask("failures?limit=250");
  const latest = new Map();

  for (const failure of failures.reverse()) {
    if (!latest.has(failure.submissionId))
      latest.set(failure.submissionId, { ...failure, times: 0 });
    latest.get(failure.submissionId).times++;
  }
  known.failures = [...latest.values()];
  failuresDueAt = performance.now() + FAILURES_MS;
}

async function readRedis() {
  try {
    known.status = await ask("status");
    known.jobs = await ask(`jobs?limit=${MAX_JOBS}`);
    known.comparisons = known.status.backends.some(({ isShadow }) => isShadow)
      ? await ask(`differences?limit=${MAX_KEPT}`) : null;
    await readEvents();
    if (performance.now() >= failuresDueAt) await readFailures();
  } catch (error) {
    if (error.status !== 503) throw error;
    known.gateway.redis = false;
  }
}

function isTimelineDue() {
  const last = known.timeline?.points.at(-1);

  return !last || known.contact !== "live" || known.gateway.now >= last.at + known.timeline.stepMs;
}

// It never fails: `known.contact` says how it went. Calls must not overlap.
export async function refresh() {
  try {
    known.gateway = await ask("gateway");
    if (isTimelineDue()) known.timeline = await ask("timeline");
    if (known.gateway.redis) await readRedis();
    known.contact = "live";
  } catch (error) {
    known.contact = error.status === 401 ? "locked" : "lost";
  }
}
