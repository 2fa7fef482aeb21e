import type { Entry, Message, Usage } from "@pie/kernel";

/** What the replies among these entries add up to. The cost is absent if that of any reply is unknown. */
export function spending(entries: readonly Entry[]): { turns: number; usage: Usage } {
  const usage: Usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0, cost: 0 };
  let turns = 0;
  for (const { kind, data } of entries) {
    const message = data as Message;
    if (kind !== "message" || message.role !== "assistant") continue;
    turns++;
    for (const field of ["input", "cacheRead", "cacheWrite", "output", "reasoning"] as const)
      usage[field] += message.usage[field];
    usage.cost =
      usage.cost === undefined || message.usage.cost === undefined ? undefined : usage.cost + message.usage.cost;
    usage.estimated ??= message.usage.estimated;
  }
  return { turns, usage };
}
