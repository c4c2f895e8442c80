// Keeps the page fresh, and answers the operator's clicks.

import { RANGES, addressWith, inAddress } from "./address.js";
import { element, keepingFocus, render } from "./dom.js";
import { asFieldValue, shortId } from "./format.js";
import { ask, forgetAnswers, known, refresh, setToken } from "./gateway.js";
import { plots } from "./plots.js";
import { histories, note } from "./story.js";
import { controls, findings, identity, summary } from "./summary.js";
import { activity, backends, differences, failures, jobs, results, runners } from "./tables.js";

const REFRESH_MS = 1000;
const TOAST_MS = 6000;
const AIMING_MS = 2000; // for so long after the pointer has moved, a click may be on its way
const PANELS = { backends, runners, jobs, results, failures, activity, differences };

const part = (id) => document.getElementById(id);

function replaceAddress(hash) {
  history.replaceState(null, "", hash === "#" ? location.pathname : hash);
}

let pointer = null;
let pointerMovedAt = -Infinity;
let toastTimer = null;
let lastUpdate = Promise.resolve();

const isAtRow = (panel) => panel.matches(":has(td :focus-visible)") ||
  (performance.now() - pointerMovedAt < AIMING_MS && panel.matches(":has(td:hover)"));

function drawBoard() {
  render(part("plots"), plots(known, pointer));
  for (const [id, panel] of Object.entries(PANELS)) {
    const content = panel(known, isAtRow(part(id)));

    part(id).hidden = !content;
    render(part(id), content);
  }
  for (const [name, values] of Object.entries(known.results.seen))
    render(part(`seen-${name}`), values.sort().map((value) => element("option", { value })));
  for (const button of part("sections").children) button.hidden = part(button.dataset.go).hidden;
}

function draw() {
  const [{ tone, headline }] = findings(known);
  const isShown = known.contact !== "locked" && known.results !== null;

  document.title = `${headline} · ${known.gateway?.name ?? "aj-gateway"}`;
  document.body.dataset.tone = tone;
  document.body.dataset.contact = known.contact;
  document.body.dataset.redis = known.gateway?.redis;
  render(part("identity"), identity(known));
  render(part("controls"), controls(known));
  render(part("summary"), summary(known));
  part("board").hidden = part("sections").hidden = !isShown;
  if (isShown) drawBoard();
}

async function drawHistory() {
  const subject = inAddress("story");
  if (!subject) return;

  const content = /^…?\.*\w[\w.-]*$/.test(subject)
    ? await ask(`jobs/${subject}`).then(histories, (error) => note(`Cannot read it: ${error.message}`))
    : histories({});
  if (subject === inAddress("story")) render(part("stories"), content);
}

// Updates take turns, so that an older answer never replaces a newer one.
function update() {
  lastUpdate = lastUpdate.then(refresh).then(() => keepingFocus(draw)).then(drawHistory)
    .catch(reportError);
  return lastUpdate;
}

function updateAll() {
  forgetAnswers();
  return update();
}

function followAddress() {
  // A token may have any punctuation, so it is taken as it stands.
  const token = location.hash.match(/^#token=(.*)/)?.[1];
  const subject = inAddress("story");

  if (token !== undefined) {
    setToken(token);
    replaceAddress("#");
  }
  if (subject) {
    render(part("story-title"), `The history of ${shortId(subject)}`);
    render(part("stories"), note("Reading…"));
    if (!part("story").open) part("story").showModal();
    drawHistory();
  } else {
    part("story").close();
    updateAll();
  }
}

function toast(kind, text) {
  part("toast").className = `toast ${kind}`;
  render(part("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => render(part("toast")), TOAST_MS);
}

async function sendCommand(path) {
  toast("", "Asking…");
  try {
    toast("", (await ask(path, "POST")).message);
  } catch (error) {
    toast("refused", error.status ? error.message : "The gateway did not answer.");
  }
  updateAll();
}

const DEEDS = {
  unlock() {
    render(part("unlock-error"));
    part("unlock").showModal();
  },
  cancel: () => part("unlock").close(),
  lock() {
    setToken("");
    update();
  },
};

function goTo(id) {
  part(id).focus({ preventScroll: true });
  part(id).scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", ({ target, key, altKey, ctrlKey, metaKey }) => {
  const button = /^[1-9]$/.test(key) && part("sections").children[key - 1];

  if (button && !altKey && !ctrlKey && !metaKey && !target.closest("input, dialog"))
    goTo(button.dataset.go);
});

document.addEventListener("pointermove", () => {
  pointerMovedAt = performance.now();
});

document.addEventListener("click", ({ target, detail: clicks }) => {
  // The second half of a double click would land on the button that undoes the first.
  if (target.dataset.command && clicks < 2) sendCommand(target.dataset.command);
  else if (target.dataset.do) DEEDS[target.dataset.do]();
  else if (target.dataset.go) goTo(target.dataset.go);
  else if (target === part("story")) target.close();
});

part("unlock").addEventListener("submit", async (event) => {
  event.preventDefault();
  setToken(event.target.token.value.trim());
  event.target.reset();
  await update();
  if (known.contact === "live") part("unlock").close();
  else if (known.contact === "lost") render(part("unlock-error"), "The gateway did not answer.");
  else render(part("unlock-error"), "That is not the token.");
});

part("search").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = addressWith({ story: event.target.subject.value.trim() });
});

part("filters").addEventListener("submit", (event) => {
  event.preventDefault();
  // A search of a whole term is slow, so it must be asked for.
  event.target.since.value ||=
    asFieldValue((Date.parse(event.target.until.value) || known.gateway.now) - RANGES["7d"]);

  const { since, until, ...texts } = Object.fromEntries(new FormData(event.target));
  known.search = { ...texts, since: Date.parse(since), until: Date.parse(until) };
  known.search.backend ||= known.backend;
  updateAll();
});

part("filters").addEventListener("reset", () => {
  known.search = null;
  updateAll();
});

function point(event) {
  const box = event.target.closest(".canvas")?.firstChild.getBoundingClientRect();

  pointer = box && event.type === "pointermove" ? (event.clientX - box.left) / box.width : null;
  render(part("plots"), plots(known, pointer));
}

part("plots").addEventListener("pointermove", point);
part("plots").addEventListener("pointerleave", point);
part("story").addEventListener("close", () =>
  part("story").open || replaceAddress(addressWith({ story: null })));
window.addEventListener("hashchange", followAddress);

followAddress();
for (;;) {
  await update();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
