// The history of a job, or of each delivery of a submission.

import { addressWith } from "./address.js";
import { element, pill } from "./dom.js";
import { dateAndTime, duration, toneOf } from "./format.js";

function textOf(value) {
  if (Array.isArray(value))
    return value.map(textOf).join(typeof value[0] === "object" ? "\n" : ", ");
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return Object.entries(value).map(([name, part]) => `${name}: ${textOf(part)}`).join(", ");
}

export const facts = (all) => element("dl", "facts",
  Object.entries(all).filter(([, value]) => textOf(value)).map(([name, value]) =>
    [element("dt", "", name), element("dd", "", textOf(value))]));

// A job that goes back from a backend to waiting has met trouble.
const toneOfStep = ({ state }, before) =>
  (state === "waiting" && before?.state === "judging" ? "warn" : toneOf(state));

function one(story) {
  const { jobId, submissionId, problemType, language, state, claimedAt, endedAt, report } = story;
  const steps = story.steps ?? [];

  return element("article", "",
    element("h3", "", pill(toneOf(state), state),
            report?.verdict && `${report.verdict}, ${report.score} of ${report.maxScore}`),
    facts({
      Submission: submissionId,
      Job: jobId,
      Problem: [problemType, language].filter(Boolean),
      Claimed: dateAndTime(claimedAt),
      Took: endedAt && duration(endedAt - claimedAt),
      Requeued: story.requeued ? "by the Server" : null,
      Source: story.evidence?.sourceSha256,
      Package: story.evidence?.packageSha256,
      Version: story.evidence?.problemVersionId,
    }),
    element("ol", "steps", steps.map((step, index) =>
      element("li", toneOfStep(step, steps[index - 1]),
        element("time", { title: dateAndTime(step.at) }, `+${duration(step.at - claimedAt)}`),
        element("div", "", element("strong", "", step.state),
                step.backend && element("span", "detail", step.backend),
                element("p", "", step.note), step.facts && facts(step.facts))))));
}

export const note = (text) => element("p", "empty", text);

const match = ({ submissionId, jobId }) => element("li", "",
  element("a", { href: addressWith({ story: jobId ?? submissionId }) }, jobId ?? submissionId),
  jobId && element("span", "detail", ` a job of ${submissionId}`));

export function histories({ stories = [], matches = [], more }) {
  if (stories.length) return stories.map(one).reverse();
  if (!matches.length) return note("No job or submission with this id is on record.");
  return element("article", "",
    element("h3", "", more ? `More than these ${matches.length} ids fit` : "Several ids fit"),
    element("ul", "matches", matches.map(match)));
}
