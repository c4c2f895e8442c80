// Keeps the page fresh, and answers the operator's clicks.

import { render } from "./dom.js";
import { shortId } from "./format.js";
import { ask, known, refresh, setToken } from "./gateway.js";
import { plots } from "./plots.js";
import { histories, note } from "./story.js";
import { controls, gravest, identity, summary } from "./summary.js";
import { activity, backends, differences, failures, jobs, results } from "./tables.js";

const REFRESH_MS = 1000;
const TOAST_MS = 6000;
const PANELS = { backends, jobs, results, failures, activity, differences };

const part = (id) => document.getElementById(id);
const inAddress = (name) => location.hash.match(`^#${name}=(.*)`)?.[1];
const clearAddress = () => history.replaceState(null, "", location.pathname);

let pointer = null;
let toastTimer = null;
let lastUpdate = Promise.resolve();

function draw() {
  const { tone, headline } = gravest(known);
  const isShown = known.contact !== "locked" && known.timeline !== null;

  document.title = `${headline} · ${known.gateway?.name ?? "aj-gateway"}`;
  document.body.dataset.tone = tone;
  document.body.dataset.contact = known.contact;
  document.body.dataset.redis = known.gateway?.redis;
  render(part("identity"), identity(known));
  render(part("controls"), controls(known));
  render(part("summary"), summary(known));
  part("board").hidden = !isShown;
  if (isShown) render(part("plots"), plots(known, pointer));
  for (const [id, panel] of Object.entries(PANELS)) {
    const content = known.jobs && panel(known);

    part(id).hidden = !content;
    if (content) render(part(id), content);
  }
}

async function drawHistory() {
  const subject = inAddress("story");
  if (!subject) return;

  const content = /^[\w-]+$/.test(subject)
    ? await ask(`jobs/${subject}`).then((answer) => histories(answer.stories),
                                        (error) => note(`Cannot read it: ${error.message}`))
    : histories([]);
  if (subject === inAddress("story")) render(part("stories"), content);
}

// Updates take turns, so that an older answer never replaces a newer one.
function update() {
  lastUpdate = lastUpdate.then(refresh).then(draw).then(drawHistory).catch(reportError);
  return lastUpdate;
}

function followAddress() {
  const [token, subject] = [inAddress("token"), inAddress("story")];

  if (token) {
    setToken(token);
    clearAddress();
  }
  if (subject) {
    render(part("story-title"), `The history of ${shortId(subject)}`);
    render(part("stories"), note("Reading…"));
    if (!part("story").open) part("story").showModal();
    drawHistory();
  } else {
    part("story").close();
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
  update();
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

document.addEventListener("click", ({ target, detail: clicks }) => {
  // The second half of a double click would land on the button that undoes the first.
  if (target.dataset.command && clicks < 2) sendCommand(target.dataset.command);
  else if (target.dataset.do) DEEDS[target.dataset.do]();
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
  location.hash = `story=${event.target.subject.value.trim()}`;
});

function point(event) {
  const box = event.target.closest(".canvas")?.firstChild.getBoundingClientRect();

  pointer = box && event.type === "pointermove" ? (event.clientX - box.left) / box.width : null;
  render(part("plots"), plots(known, pointer));
}

part("plots").addEventListener("pointermove", point);
part("plots").addEventListener("pointerleave", point);
part("story").addEventListener("close", () => part("story").open || clearAddress());
window.addEventListener("hashchange", followAddress);

followAddress();
for (;;) {
  await update();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
