import { type Context, type Conversation, inline, type Pie, Type } from "@pie/kernel";
import type {} from "@pie/permissions";
import { refuse } from "./refuse.ts";
import { type Plan, stateOf, update } from "./state.ts";

export const Flags = Type.Object({
  plan: Type.Optional(Type.Boolean({ description: "Start in plan mode: change nothing until a plan is approved." })),
});

/**
 * The mode binds the whole process for as long as any conversation is in it. There is one workspace, and nothing tells
 * whether another conversation works on that one's behalf.
 */
class Mode {
  /** --plan enters the mode once, not again after the plan has been approved. */
  flagged = false;
  readonly #planners = new Set<Conversation>();
  #release?: () => void;

  get active(): boolean {
    return [...this.#planners].some((conversation) => stateOf(conversation).planning);
  }

  /** Puts in force what the conversation's log says, as after a resume. */
  async follow({ conversation, plugins, service, onUnload, show }: Context): Promise<void> {
    if (!stateOf(conversation).planning) return void this.#planners.delete(conversation);
    if (!plugins.sources.includes(newcomers)) await plugins.set([...plugins.sources, newcomers]);
    if (this.#planners.has(conversation)) return;
    const [policy, already] = [await service("policy"), this.active];
    this.#planners.add(conversation);
    if (!this.#release) onUnload((this.#release = policy.restrict({ active: () => this.active, refuse })));
    if (!already && (await policy.stopProcesses())) {
      show({
        type: "notice",
        level: "info",
        text: "Plan mode ended any background jobs and servers, as they could write.",
      });
    }
  }

  async enter(context: Context): Promise<void> {
    if (!stateOf(context.conversation).planning) update(context.conversation, { planning: true });
    await this.follow(context);
  }

  /** With a plan, the conversation goes on to carry it out. */
  leave(conversation: Conversation, plan?: Plan): void {
    const off = { planning: false, submitted: undefined };
    if (plan) update(conversation, { ...off, plan });
    for (const each of [conversation, ...this.#planners]) if (stateOf(each).planning) update(each, off);
    this.#planners.clear();
  }
}

/** This plugin's own taps miss a conversation with no entry of its kind, and a tap for all would load it on every run. */
const newcomers = inline("plan-mode", {
  hooks: {
    async input(_, context) {
      const mode = modeOf(context);
      if (!mode.active || stateOf(context.conversation).planning) return;
      await mode.enter(context);
      context.show({ type: "notice", level: "info", text: "Plan mode is still on. Leave it with /plan." });
    },
  },
});

const modes = new WeakMap<Pie["plugins"], Mode>();

export function modeOf({ plugins }: Pie): Mode {
  const mode = modes.get(plugins) ?? new Mode();
  modes.set(plugins, mode);
  return mode;
}

export async function obeyFlag(_: unknown, context: Context): Promise<void> {
  const mode = modeOf(context);
  const done = mode.flagged || stateOf(context.conversation).launch === performance.timeOrigin;
  mode.flagged = true;
  if (done || !context.flags(Flags).plan) return;
  update(context.conversation, { launch: performance.timeOrigin });
  await mode.enter(context);
}
