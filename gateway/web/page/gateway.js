// Talks to the gateway, and keeps what it last said. Paths are relative, for a proxy's sake.

const TOKEN_KEY = "aj-gateway-token";
const QUICK_MS = 5000; // for what the gateway answers from memory
const PATIENT_MS = 30000;
const MAX_JOBS = 50;
const MAX_KEPT = 50; // of results, of failures and of activity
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
};

let lastEventId = null;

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

export async function ask(path, { method = "GET", timeoutMs = PATIENT_MS } = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(`api/${path}`, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(timeoutMs),
  });
  const answer = await response.json();

  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}

async function readEvents() {
  const { events } = await ask(`events?limit=1000${lastEventId ? `&after=${lastEventId}` : ""}`);
  const add = (list, isWanted) => [...events.filter(isWanted).reverse(), ...list].slice(0, MAX_KEPT);

  lastEventId = events.at(-1)?.id ?? lastEventId;
  known.results = add(known.results, ({ event, state }) => event === "job" && ENDS.has(state));
  known.activity = add(known.activity, ({ event }) => event !== "job");
}

async function readRedis() {
  try {
    known.status = await ask("status");
    known.jobs = await ask(`jobs?limit=${MAX_JOBS}`);
    known.failures = (await ask(`failures?limit=${MAX_KEPT}`)).failures.reverse();
    await readEvents();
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
    known.gateway = await ask("gateway", { timeoutMs: QUICK_MS });
    if (isTimelineDue()) known.timeline = await ask("timeline", { timeoutMs: QUICK_MS });
    if (known.gateway.redis) await readRedis();
    known.contact = "live";
  } catch (error) {
    known.contact = error.status === 401 ? "locked" : "lost";
  }
}
