import { isAbsolute, sep } from "node:path";
import type { Call, Context, Effect } from "@pie/kernel";
import { guardOf, type InForce } from "./guard.ts";
import { parseAddress } from "./hosts/address.ts";
import { isWithin } from "./places/paths.ts";
import { realOrGiven } from "./places/patterns.ts";
import { resolveObjections } from "./questions.ts";
import { byRule, decisive, type Objection, type Rule } from "./rules.ts";

export async function gate(call: Readonly<Call>, context: Context): Promise<{ deny: string } | undefined> {
  const deny = await refusalOf(call, context);
  return deny === undefined ? undefined : { deny };
}

async function refusalOf(call: Readonly<Call>, context: Context): Promise<string | undefined> {
  const guard = guardOf(context);
  for (const restriction of guard.restrictions) {
    const refusal = restriction.active() ? await restriction.refuse(call, context) : undefined;
    if (refusal !== undefined) return refusal;
  }
  const { effects = [] } = call;
  if (guard.yolo || effects.length === 0) return undefined;

  const inForce = await guard.inForce();
  const rules = inForce.book.rules(context.conversation);
  const command = effects.find(({ kind }) => kind === "exec")?.target;
  const isEscape = ({ kind, target }: Effect): boolean => kind === "write" && target === "/";
  const outside = effects.some(({ kind }) => kind === "exec") && effects.some(isEscape);
  const objections: Objection[] = [];
  for (const { kind, target } of outside ? effects.filter((effect) => !isEscape(effect)) : effects) {
    if (kind === "exec") {
      const { judgeCommand } = await import("./commands/judge.ts");
      const runs = outside ? "outside" : (await isSandboxed(context)) ? "confined" : "unconfined";
      objections.push(...(await judgeCommand(target, { ...inForce, rules, runs })));
    } else if (target === undefined) objections.push(...judgeUntargeted(kind, inForce, rules));
    else if (kind !== "net") objections.push(...(await judgePath(kind, target, inForce, rules)));
  }
  const refusal =
    objections[0] &&
    (await resolveObjections({ objections, command, direct: !isModels(call, context) }, inForce.book, context));
  if (objections.length > 0 || outside) inForce.places.forget();
  return refusal ?? (effects.some(({ kind }) => kind === "net") ? reachAll(effects, inForce, context) : undefined);
}

const isModels = ({ id }: Readonly<Call>, { conversation }: Context): boolean =>
  conversation.messages
    .findLast(({ role }) => role === "assistant")
    ?.content.some((part) => part.type === "toolCall" && part.id === id) ?? false;

const isSandboxed = async ({ optional }: Context): Promise<boolean> =>
  (await (await optional("sandbox"))?.status())?.active ?? false;

/** A tool that does not say what it touches is the user's own code, held only to the rules for a whole kind. */
function judgeUntargeted(kind: Effect["kind"], { book }: InForce, rules: readonly Rule[]): Objection[] {
  const subject = `run a tool with a ${kind} effect`;
  if (kind === "net" && book.settings.network === "closed") {
    return [{ action: "deny", subject, reason: "the settings close the network" }];
  }
  const rule = decisive(rules.filter((each) => each.kind === kind && each.pattern === undefined));
  return rule && rule.action !== "allow" ? [byRule(rule, subject, kind)] : [];
}

async function judgePath(
  access: "read" | "write",
  target: string,
  { site, places }: InForce,
  rules: readonly Rule[],
): Promise<Objection[]> {
  const path = realOrGiven(site, isAbsolute(target) ? target : site.cwd + sep + target);
  // A tool that is given a folder may go through all of it.
  const inside = places.concealed(rules).filter((place) => place !== path && isWithin(place, path));
  const objections: Objection[] = [];
  for (const each of [path, ...inside]) {
    const objection = await places.judge(access, each, rules);
    if (objection) objections.push(objection);
  }
  return objections;
}

async function reachAll(effects: readonly Effect[], { hosts }: InForce, context: Context): Promise<string | undefined> {
  for (const { kind, target } of effects) {
    if (kind !== "net" || target === undefined) continue;
    const address = parseAddress(target);
    if (!address || address.host.includes("*")) return `${target} is not the name of a host.`;
    const refusal = await hosts.reach(address, context, false);
    if (refusal !== undefined) return refusal;
  }
  return undefined;
}
