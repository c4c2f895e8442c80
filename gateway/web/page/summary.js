// The top of the page: the one thing that matters most now, and the state of each link.

import { commandButton, element } from "./dom.js";
import { count, sum, timeOfDay } from "./format.js";

const RECENT_FAILURE_MS = 15 * 60e3;
const MAX_NAMES = 3;

const SESSIONS = {
  ready: { tone: "good", word: "connected" },
  connecting: { tone: "warn", word: "connecting", trouble: "Connecting to the Server" },
  pendingApproval: { tone: "warn", word: "awaiting approval", trouble: "Waiting for approval",
                     advice: "An administrator approves this Runner in the Server's panel." },
  maintenance: { tone: "warn", word: "in maintenance", trouble: "The Server is in maintenance",
                 advice: "Results are kept until it is back." },
  unreachable: { tone: "bad", word: "unreachable", trouble: "The Server is unreachable",
                 advice: "Results are kept until it is back." },
  revoked: { tone: "bad", word: "key revoked", trouble: "The Server has revoked the key" },
};

const sessionOf = ({ session }) => SESSIONS[session] ?? { tone: "warn", word: session };

function these(backends, what) {
  const names = backends.map(({ name }) => name);
  const subject = names.length > MAX_NAMES
    ? count(names.length, "backend")
    : new Intl.ListFormat("en-GB").format(names);

  return `${subject} ${names.length === 1 ? "is" : "are"} ${what}`;
}

// Yields [tone, headline, advice], the gravest first.
function* findings({ contact, gateway, status, failures }) {
  if (contact === "locked")
    yield ["plain", "Locked",
           "Reading this gateway needs its token. Unless http.token is set, aj-gateway status prints it."];
  if (contact === "lost")
    yield ["bad", "Lost contact with the gateway",
           gateway && `What you see is from ${timeOfDay(gateway.now)}. The page keeps trying.`];
  if (!gateway.redis)
    yield ["bad", "Redis is away", "Nothing new is claimed. Only the plots are up to date."];

  const session = sessionOf(gateway);
  if (session.trouble) yield [session.tone, session.trouble, session.advice];

  const backends = status.backends.filter(({ isShadow }) => !isShadow);
  const serving = backends.filter(({ drained }) => !drained);
  const inState = (wanted) => serving.filter(({ state }) => state === wanted);
  const [up, down, suspect, starting] = ["up", "down", "suspect", "starting"].map(inState);
  const drained = backends.length - serving.length;
  const capacity = `${up.length} of ${count(backends.length, "backend")} at work, with ` +
    `${count(sum(up, ({ slots }) => slots), "slot")}${drained ? `; ${drained} drained` : ""}.`;
  const unjudged = failures.filter(({ at, judgedSince, heldAgain }) =>
    !judgedSince && !heldAgain && gateway.now - at < RECENT_FAILURE_MS);
  const pause = status.control.paused;

  if (down.length === serving.length)
    yield ["bad", "No backend can take work", "Submissions wait on the Server."];
  if (pause)
    yield ["warn", "Paused", `By ${pause.by} at ${timeOfDay(pause.at)}. Nothing new is claimed.`];
  if (down.length) yield ["warn", these(down, "down"), capacity];
  if (unjudged.length)
    yield ["warn", `${count(unjudged.length, "submission")} could not be judged`, capacity];
  if (suspect.length) yield ["warn", these(suspect, "being checked"), capacity];
  if (starting.length) yield ["live", these(starting, "starting"), capacity];
  yield ["good", "All is well", capacity];
}

export function gravest(known) {
  const [tone, headline, advice] = findings(known).next().value;

  return { tone, headline, advice };
}

const link = (name, tone, word, detail) =>
  element("div", "link", element("dt", "", name),
          element("dd", `dotted ${tone}`, word), element("dd", "detail", detail));

function links({ gateway, status }) {
  const session = sessionOf(gateway);
  const others = gateway.redis ? status.instances.filter(({ id }) => id !== gateway.id) : [];

  return element("dl", "links",
    link("Server", session.tone, session.word, new URL(gateway.server).host),
    gateway.redis
      ? link("Redis", "good", "connected", `${count(status.heldJobs, "job")} held`)
      : link("Redis", "bad", "away", "trying again"),
    others.map((other) =>
      link("Replica", sessionOf(other).tone, sessionOf(other).word, other.host)));
}

export function summary(known) {
  const { tone, headline, advice } = gravest(known);

  return [
    element("div", `sign ${tone}`),
    element("div", "headline", element("h1", { "aria-live": "polite" }, headline),
            element("p", "", advice)),
    known.contact === "live" && links(known),
  ];
}

export const identity = ({ gateway }) => [
  element("strong", "", gateway?.name ?? "aj-gateway"),
  gateway && element("span", "detail", `aj-gateway ${gateway.version}`),
];

export function controls({ contact, gateway, status }) {
  const button = (what, text) => element("button", { "data-do": what, "data-key": what }, text);

  if (contact === "lost") return [];
  if (contact === "locked") return button("unlock", "Unlock");
  if (!gateway.hasToken)
    return element("span", { class: "detail", title: "Set http.token to give commands" }, "Read-only");
  return [
    gateway.redis && (status.control.paused ? commandButton("Resume", "resume", "primary")
                                            : commandButton("Pause", "pause")),
    button("lock", "Lock"),
  ];
}
