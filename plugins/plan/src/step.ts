import { PieError, Type, tool } from "@pie/kernel";
import { type Status, stateOf, update } from "./state.ts";
import { checklist, isFinished } from "./text.ts";

export const step = tool({
  description: "Mark a step of the approved plan.",
  input: Type.Object({
    step: Type.Integer({ minimum: 1 }),
    status: Type.Unsafe<Status>({ type: "string", enum: ["done", "doing", "skipped", "todo"], default: "done" }),
  }),
  effects: [],

  run({ step: number, status }, { conversation }) {
    const { planning, plan: before } = stateOf(conversation);
    if (planning || !before) throw new PieError("no_plan", "No plan has been approved.");
    if (number > before.steps.length) throw new PieError("invalid", `The plan's last step is ${before.steps.length}.`);
    const plan = { ...before, steps: before.steps.map((each, i) => (i === number - 1 ? { ...each, status } : each)) };
    update(conversation, { plan });
    const content = `Step ${number}: ${status}.${isFinished(plan) ? " The plan is finished." : ""}`;
    return { content, view: { type: "list", items: checklist(plan) } };
  },
});
