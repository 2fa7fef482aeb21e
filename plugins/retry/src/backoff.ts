import { setTimeout as sleep } from "node:timers/promises";
import { type Context, type Hooks, Type } from "@pie/kernel";

export const Settings = Type.Object({
  retries: Type.Integer({ default: 5, minimum: 0, description: "How often one request is tried again." }),
  firstDelaySeconds: Type.Number({
    default: 1,
    minimum: 0,
    description: "The first wait; each next one is twice as long.",
  }),
  maxDelaySeconds: Type.Number({
    default: 120,
    minimum: 0,
    maximum: 86_400,
    description: "The longest wait. If the server asks for more, the run fails at once.",
  }),
});

const PASSING = new Set(["rate_limit", "server", "network", "timeout", "cut_off"]);

/** Waits out a failure that may pass, where the user can see it and abort it. */
export async function backOff({ error, attempt }: Hooks["failure"][0], context: Context): Promise<"retry" | undefined> {
  const { retries, firstDelaySeconds, maxDelaySeconds } = context.settings(Settings);
  // Each timeout has already cost minutes.
  const allowed = error.code === "timeout" ? Math.min(retries, 2) : retries;
  if (!PASSING.has(error.code) || attempt > allowed) return undefined;

  const doubled = Math.min(firstDelaySeconds * 2 ** (attempt - 1), maxDelaySeconds) * 1000;
  const waitMs = error.details.retryAfterMs ?? doubled * (1 - Math.random() / 4);
  const seconds = Math.ceil(waitMs / 1000);
  if (waitMs > maxDelaySeconds * 1000) {
    error.details.hint = `It asks for a wait of ${seconds} s, which is more than retry.maxDelaySeconds.`;
    return undefined;
  }
  const hint = `Trying again in ${seconds} s (${attempt} of ${allowed}).`;
  context.show({ type: "notice", level: "warning", text: error.message, hint, until: Date.now() + waitMs });
  await sleep(waitMs, undefined, { signal: context.signal });
  return "retry";
}
