// Talks to the gateway, and keeps what it last said. Paths are relative, for a proxy's sake.

import { RANGES, chosenRange, inAddress } from "./address.js";

const TOKEN_KEY = "aj-gateway-token";
const TIMEOUTS_MS = { GET: 20000, POST: 30000 }; // the gateway gives up on Redis sooner
const RECORDS_MS = 5000; // failures and activity cost Redis the most
const MAX_ROWS = 50;
const MAX_LONG_ROWS = 500; // for a search, and for lists that a backend's page picks from
export const PACE_MS = 2 * 60e3; // as for `status`

export const known = {
  contact: "none", // or live, locked, lost
  isTokenGiven: sessionStorage.getItem(TOKEN_KEY) !== null,
  backend: null, // whose page this is
  search: null, // the filters of the results; without any, they are kept fresh

  // The answers of the routes.
  gateway: null,
  status: null,
  jobs: null,
  timeline: null,
  pace: null,
  results: null,
  failed: null,
  journal: null,
  comparisons: null, // only in a pool with a shadow
};

let dueAt = {};

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function setToken(token) {
  known.isTokenGiven = token !== "";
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

const view = (name, parameters) =>
  ask(`${name}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`);

// The next refresh reads everything.
export function forgetAnswers() {
  dueAt = {};
}

async function readEvery(ms, name, read) {
  const schedule = dueAt;

  if (performance.now() < schedule[name]) return;
  known[name] = await read();
  schedule[name] = performance.now() + ms;
}

const gist = (status) => status?.findings.map(({ kind, subject, count }) => [kind, subject, count]);

async function readRedis() {
  const { now } = known.gateway;
  const { backend, search } = known;
  const range = RANGES[chosenRange()];
  const limit = backend ? MAX_LONG_ROWS : MAX_ROWS;
  const status = await ask("status");

  if (String(gist(status)) !== String(gist(known.status))) dueAt.failed = dueAt.journal = 0;
  known.status = status;
  known.jobs = await view("jobs", { limit });
  known.comparisons = status.backends.some(({ isShadow }) => isShadow)
    ? await view("differences", { limit: MAX_ROWS }) : null;
  await readEvery(0, "pace", () => view("timeline", { since: now - PACE_MS }));
  await readEvery(Math.min(range / 500, 60e3), "timeline",
                  () => view("timeline", { since: now - range, backend }));
  await readEvery(RECORDS_MS, "failed", () => view("failed", { limit: MAX_LONG_ROWS }));
  await readEvery(RECORDS_MS, "journal", () => view("journal", { limit }));
  // A filter may have to pass over many results, so it is not tried every second.
  if (search)
    await readEvery(Infinity, "results", () => view("history", { ...search, limit: MAX_LONG_ROWS }));
  else
    await readEvery(backend ? RECORDS_MS : 0, "results", () =>
      view("history", { backend, since: backend && now - RANGES["24h"], limit: MAX_ROWS }));
}

// It never fails: `known.contact` says how it went. Calls must not overlap.
export async function refresh() {
  known.backend = inAddress("backend");
  try {
    known.gateway = await ask("gateway");
    if (known.gateway.redis) await readRedis();
    known.contact = "live";
  } catch (error) {
    if (error.status === 503) known.gateway.redis = false;
    known.contact = { 401: "locked", 503: "live" }[error.status] ?? "lost";
  }
}
