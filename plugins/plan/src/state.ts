import type { Conversation } from "@pie/kernel";

export type Status = "todo" | "doing" | "done" | "skipped";
export type Plan = { summary: string; steps: { text: string; status: Status }[] };

export interface State {
  /** While this is true, nothing may change. */
  planning: boolean;
  /** While planning, the latest one submitted; after that, the one that was approved. */
  plan?: Plan;
  /** When the pie started whose --plan has been acted on, so that a reload does not act on it again. */
  launch?: number;
}

declare module "@pie/kernel" {
  interface Entries {
    plan: State;
    plan_draft: { name: string; content: string };
  }
}

export const stateOf = ({ log }: Conversation): State => log.last("plan") ?? { planning: false };

export function update(conversation: Conversation, change: Partial<State>): void {
  conversation.log.append("plan", { ...stateOf(conversation), ...change });
}
