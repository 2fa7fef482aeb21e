import { type Context, PieError, type View } from "@pie/kernel";
import { modeOf, obeyFlag } from "./mode.ts";
import { stateOf } from "./state.ts";
import { checklist } from "./text.ts";

const notice = (text: string): View => ({ type: "notice", level: "info", text });

export const slash = {
  description: "Enter or leave plan mode. Also: on, off, show, approve, or a task to plan.",

  async run(text: string, context: Context): Promise<View> {
    const { conversation } = context;
    const mode = modeOf(context);
    await obeyFlag(text, context);
    const { planning, submitted, plan = submitted } = stateOf(conversation);
    const on = planning || mode.active;
    if (text === "show") {
      return plan
        ? { type: "list", items: checklist(submitted ?? plan) }
        : notice(`Plan mode is ${on ? "on" : "off"}, with no plan.`);
    }
    if (text === "approve") {
      if (!submitted) throw new PieError("no_plan", "No plan is waiting for approval.");
      mode.leave(conversation, submitted);
      begin("Carry out the plan.", context);
      return notice("The plan is approved, and plan mode is off.");
    }
    if (text === "off" || (text === "" && on)) {
      mode.leave(conversation);
      return notice("Plan mode is off.");
    }
    await mode.enter(context);
    if (text !== "" && text !== "on") begin(text, context);
    return notice("Plan mode is on: nothing changes until you approve a plan, or leave with /plan.");
  },
};

function begin(task: string, { conversation }: Context): void {
  if (conversation.running) conversation.steer(task);
  else void conversation.prompt(task);
}
