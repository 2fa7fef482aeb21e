import { type Context, isObject, PieError, Type, tool } from "@pie/kernel";
import { modeOf } from "./mode.ts";
import { type Plan, stateOf, update } from "./state.ts";
import { numbered } from "./text.ts";

const planOf = (summary: string, steps: string[]): Plan => ({
  summary,
  steps: steps.map((text) => ({ text: text.trim(), status: "todo" })),
});

export const submit = tool({
  description: "Submit a plan for the user's approval, in plan mode.",
  input: Type.Object({
    summary: Type.Optional(Type.String({ description: "The goal and the approach, in Markdown." })),
    steps: Type.Array(Type.String({ pattern: "\\S" }), { minItems: 1, maxItems: 100 }),
  }),
  effects: [],

  async run({ summary = "", steps }, context) {
    const { conversation } = context;
    if (!modeOf(context).active) throw new PieError("not_planning", "Plan mode is off, so no approval is needed.");
    const plan = planOf(summary, steps);
    const detail = { type: "markdown", text: numbered(plan) } as const;
    const answer = await context.ask({
      type: "choice",
      title: "Carry out this plan?",
      detail,
      options: [
        { value: "approve", label: "Yes, leave plan mode and start" },
        { value: "edit", label: "Edit its steps, then start" },
        { value: "reject", label: "No, keep planning" },
      ],
    });
    const choice = answer.status === "answered" ? answer.value : undefined;
    const approved = choice === "approve" ? plan : choice === "edit" ? await edit(plan, context) : undefined;
    if (approved) {
      modeOf(context).leave(conversation, approved);
      return `The user approved the plan${approved === plan ? "" : " after editing its steps"}. Plan mode is off.`;
    }
    if (stateOf(conversation).planning) update(conversation, { submitted: plan });
    if (answer.status === "unavailable") {
      context.show(detail);
      return "Nobody is here to approve it, so plan mode stays on. Give the whole plan as your final answer.";
    }
    const feedback = choice === "reject" ? await askWhy(context) : "";
    return `The user did not approve the plan, and plan mode stays on. ${feedback ? `They say: ${feedback}` : "Ask what to change."}`;
  },
});

async function edit({ summary, steps }: Plan, { ask }: Context): Promise<Plan | undefined> {
  const fields = Type.Object({
    ...Object.fromEntries(
      steps.map(({ text }, i) => [`step${i + 1}`, Type.String({ default: text, description: `${i + 1}. ${text}` })]),
    ),
    more: Type.Optional(Type.String({ description: "More steps, one a line" })),
  });
  const answer = await ask({ type: "form", title: 'Rewrite a step, leave it as it is, or drop it with "-".', fields });
  const form = answer.status === "answered" && isObject(answer.value) ? answer.value : undefined;
  if (!form) return undefined;
  const kept = steps.map(({ text }, i) => textIn(form[`step${i + 1}`]) ?? text);
  const edited = [...kept, ...(textIn(form.more)?.split("\n") ?? [])].filter((text) => !/^\s*-?\s*$/.test(text));
  return edited[0] ? planOf(summary, edited) : undefined;
}

async function askWhy({ ask }: Context): Promise<string | undefined> {
  const fields = Type.Object({ feedback: Type.Optional(Type.String({ description: "What should change" })) });
  const answer = await ask({ type: "form", title: "Tell the model why, if you like.", fields });
  return answer.status === "answered" && isObject(answer.value) ? textIn(answer.value.feedback) : undefined;
}

const textIn = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
