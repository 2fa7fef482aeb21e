import type { Entry, Message, Usage } from "@pie/kernel";

/** What the replies and `usage` entries among these add up to. The cost is absent if that of any is unknown. */
export function spending(entries: readonly Entry[]): { turns: number; usage: Usage } {
  const usage: Usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0, cost: 0 };
  let turns = 0;
  for (const { kind, data } of entries) {
    const message = data as Message;
    const reply = kind === "message" && message.role === "assistant" ? message : undefined;
    const used = kind === "usage" ? (data as Usage) : reply?.usage;
    if (!used) continue;
    if (reply) turns++;
    for (const field of ["input", "cacheRead", "cacheWrite", "output", "reasoning"] as const)
      usage[field] += used[field];
    usage.cost = usage.cost === undefined || used.cost === undefined ? undefined : usage.cost + used.cost;
    usage.estimated ??= used.estimated;
  }
  return { turns, usage };
}
