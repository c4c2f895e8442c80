// The top of the page: the gateway's findings, whether the pool keeps up, and each link's state.

import { commandButton, element, withCode } from "./dom.js";
import { age, count, duration, sum, timeOfDay } from "./format.js";
import { PACE_MS } from "./gateway.js";

const SESSIONS = {
  ready: { tone: "good", word: "connected" },
  pendingApproval: { tone: "warn", word: "awaiting approval" },
  maintenance: { tone: "warn", word: "in maintenance" },
  unreachable: { tone: "bad", word: "unreachable" },
  revoked: { tone: "bad", word: "key revoked" },
};

const STAGES = {
  waitMs: "waiting", compileMs: "compiling", runMs: "running", gradeMs: "on graders",
  deliverMs: "delivering",
};

const sessionOf = ({ session }) => SESSIONS[session] ?? { tone: "warn", word: session };

function capacity(status) {
  const backends = status.backends.filter(({ isShadow }) => !isShadow);
  const up = backends.filter(({ state, drained, offHours }) => state === "up" && !drained && !offHours);
  const absent = (field, words) => {
    const amount = sum(backends, (backend) => backend[field]);

    return amount ? `; ${amount} ${words}` : "";
  };

  return `${up.length} of ${count(backends.length, "backend")} at work, with ` +
    `${count(sum(up, ({ slots }) => slots), "slot")}` +
    `${absent("drained", "drained")}${absent("offHours", "off hours")}.`;
}

// A finding's first sentence is its headline.
function fromGateway({ level, kind, text }, status) {
  const [, headline, advice] = text.match(/^(.*?)\.(?: |$)(.*)/s) ?? [text, text, ""];
  const pause = kind === "paused" && status?.control.paused;

  return {
    tone: level === "error" ? "bad" : "warn",
    headline,
    advice: pause ? `By ${pause.by} at ${timeOfDay(pause.at)}. ${advice}` : advice,
  };
}

// The gravest first, and never none. The page adds only what the gateway cannot know.
export function findings({ contact, isTokenGiven, gateway, status }) {
  const only = (tone, headline, advice) => [{ tone, headline, advice }];
  const where = "Unless http.token is set, `aj-gateway status` prints a link with the token.";

  if (contact === "locked")
    return isTokenGiven ? only("bad", "Wrong token", `That is not this gateway's token. ${where}`)
                        : only("plain", "Locked", `Reading this gateway needs its token. ${where}`);
  if (contact === "lost")
    return only("bad", "Lost contact with the gateway",
                gateway ? `What you see is from ${timeOfDay(gateway.now)}. The page keeps trying.` : "");

  const all = (gateway.redis ? status : gateway).findings;
  if (all.length) return all.map((finding) => fromGateway(finding, status));
  return gateway.redis ? only("good", "All is well", capacity(status))
                       : only("bad", "Redis is away", "");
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
      : link("Redis", "bad", "unusable", "trying again"),
    others.map((other) =>
      link("Replica", sessionOf(other).tone, sessionOf(other).word, other.host)));
}

function pace({ gateway, status, pace: { total } }) {
  const fullSince = Math.min(...status.instances.map((instance) => instance.fullSince || Infinity));
  const stages = Object.entries(STAGES).filter(([field]) => total[field])
    .map(([field, name]) => `${name} ${duration(total[field] / total.delivered)}`);

  return element("div", "pace",
    total.delivered
      ? element("p", "", "From claim to verdict takes ", element("b", "", duration(total.totalMedianMs)),
          `, and 95% take at most ${duration(total.totalP95Ms)}. On average: ${stages.join(", ")}.`)
      : element("p", "", `No verdict in the last ${age(PACE_MS)}.`),
    Number.isFinite(fullSince) && element("p", "warn",
      `The pool has been full for ${age(gateway.now - fullSince)}. More submissions may be queued ` +
      "on the Server, and their wait there is in no figure here."));
}

export function summary(known) {
  const [{ tone, headline, advice }, ...others] = findings(known);
  const isLive = known.contact === "live";

  return [
    element("div", `sign ${tone}`),
    element("div", "headline", element("h1", { "aria-live": "polite" }, headline),
            element("p", "", withCode(advice))),
    isLive && links(known),
    others.length > 0 && element("ul", "findings", others.map((other) =>
      element("li", `dotted ${other.tone}`,
              element("span", "", element("b", "", `${other.headline}. `), withCode(other.advice))))),
    isLive && known.gateway.redis && pace(known),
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
