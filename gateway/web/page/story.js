// The history of a job, or of each delivery of a submission.

import { element, pill } from "./dom.js";
import { dateAndTime, duration, toneOf } from "./format.js";

function textOf(value) {
  if (Array.isArray(value)) return value.map(textOf).join(", ");
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return Object.entries(value).map(([name, part]) => `${name}: ${textOf(part)}`).join(", ");
}

const facts = (all) => element("dl", "facts",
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
    }),
    element("ol", "steps", steps.map((step, index) =>
      element("li", toneOfStep(step, steps[index - 1]),
        element("time", { title: dateAndTime(step.at) }, `+${duration(step.at - claimedAt)}`),
        element("div", "", element("strong", "", step.state),
                step.backend && element("span", "detail", step.backend),
                element("p", "", step.note), step.facts && facts(step.facts))))));
}

export const note = (text) => element("p", "empty", text);

export const histories = (all) =>
  (all.length ? all.map(one).reverse() : note("No job or submission with this id is on record."));
