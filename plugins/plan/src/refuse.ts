import type { Call, Context } from "@pie/kernel";
import { whyNotReadOnly } from "./read-commands.ts";

const JOB_CONTROL = /^(wait|kill) %\d*$/;
const WAY_OUT =
  "Keep drafts with plan_scratch, and submit a plan with plan_submit; the user can also leave with /plan.";

/** Why plan mode forbids a call, if it does. */
export async function refuse(call: Readonly<Call>, context: Context): Promise<string | undefined> {
  const reason = await reasonAgainst(call, context);
  return reason && `Plan mode is on, and ${reason}. ${WAY_OUT}`;
}

async function reasonAgainst({ name, effects }: Readonly<Call>, context: Context): Promise<string | undefined> {
  if (!effects) return `${name} is not known to change nothing`;
  if (effects.some(({ kind }) => kind === "write")) return "nothing may be changed";
  for (const { kind, target } of effects) {
    if (kind !== "exec" || JOB_CONTROL.test(target ?? "")) continue;
    if (target === undefined) return `${name} does not show what it runs`;
    // The policy then gives the sandbox no writable place.
    if ((await (await context.optional("sandbox"))?.status())?.active) continue;
    const why = whyNotReadOnly(await (await context.service("shellParser")).parse(target));
    if (why) return `with no sandbox only known read commands run: ${why}`;
  }
  return undefined;
}
