import type { Plan, State, Status } from "./state.ts";

const MARKS: Record<Status, string> = { todo: "[ ]", doing: "[>]", done: "[x]", skipped: "[-]" };

const PLANNING = `Plan mode is on: nothing can be changed until the user approves a plan. Read and investigate, then submit the plan:
use_tool {"name":"plan_submit","args":{"summary":"…","steps":["…"]}}`;
const CARRYING_OUT = `Plan mode is off. Carry out this plan, which the user approved, and mark each step as you finish it:
use_tool {"name":"plan_step","args":{"step":1,"status":"done"}}`;

export const numbered = ({ summary, steps }: Plan): string =>
  [summary, steps.map(({ text }, i) => `${i + 1}. ${text}`).join("\n")].filter(Boolean).join("\n\n");

export const checklist = ({ steps }: Plan): string[] =>
  steps.map(({ text, status }, i) => `${MARKS[status]} ${i + 1}. ${text}`);

export const isFinished = ({ steps }: Plan): boolean =>
  steps.every(({ status }) => status === "done" || status === "skipped");

/** The steps and the progress are apart, so that marking a step does not send the whole plan again. */
export function sectionsFor({ planning, plan, submitted }: State): Record<string, string> {
  if (planning) return { plan: submitted ? `${PLANNING}\n\nYou last submitted:\n${numbered(submitted)}` : PLANNING };
  if (!plan || isFinished(plan)) return {};
  const marked = plan.steps.flatMap(({ status }, i) => (status === "todo" ? [] : [`step ${i + 1} ${status}`]));
  return {
    plan: `${CARRYING_OUT}\n\n${numbered(plan)}`,
    plan_progress: marked[0] ? `So far: ${marked.join(", ")}.` : "",
  };
}
