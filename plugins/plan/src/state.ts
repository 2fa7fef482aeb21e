import type { Conversation } from "@pie/kernel";

export type Status = "todo" | "doing" | "done" | "skipped";
export type Plan = { summary: string; steps: { text: string; status: Status }[] };

export interface State {
  /** While this is true, nothing may change. */
  planning: boolean;
  /** The one that was approved. It stays until another is. */
  plan?: Plan;
  /** While planning, the latest one submitted. */
  submitted?: Plan;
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
