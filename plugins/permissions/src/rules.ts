import type { EffectKind } from "@pie/kernel";
import { RULE } from "./settings.ts";

export type Action = "allow" | "ask" | "deny";
/** `outside` is a command that runs outside the sandbox. */
export type RuleKind = EffectKind | "outside";

export interface Rule {
  action: Action;
  kind: RuleKind;
  /** Absent if the rule covers its whole kind. */
  pattern?: string;
  text: string;
  source: "user" | "project" | "saved" | "flag" | "conversation";
}

/** Why something cannot simply go ahead. */
export interface Objection {
  action: "ask" | "deny";
  /** What is wanted, to follow "Allow pie to". */
  subject: string;
  reason: string;
  /** The rule that would let it through from now on. */
  grant?: string;
}

export function parseRule(text: string, action: Action, source: Rule["source"]): Rule {
  const [, kind, pattern] = RULE.exec(text) ?? [];
  // To bash, a no-break space that was pasted from a page joins two words, and a denial would match nothing.
  const spaced =
    action !== "allow" && kind !== "read" && kind !== "write" ? pattern?.replaceAll("\u00a0", " ") : pattern;
  return { action, kind: kind as RuleKind, pattern: spaced?.trim(), text, source };
}

/** The rule that decides, of those that match. A denial always wins; otherwise the one that spells out the most. */
export function decisive(matching: readonly Rule[], detail = spelledOut): Rule | undefined {
  const denial = matching.find(({ action }) => action === "deny");
  return denial ?? matching.toSorted((a, b) => detail(b) - detail(a) || tieRank(b) - tieRank(a))[0];
}

const spelledOut = ({ pattern = "" }: Rule): number => pattern.replace(/[*\s]/g, "").length;

/** In a tie an answer or a flag beats a question, or it could never stick; a standing allowance does not. */
function tieRank({ action, source }: Rule): number {
  if (action === "ask") return 1;
  return source === "user" || source === "project" ? 0 : 2;
}

export const byRule = (rule: Rule, subject: string, grant: string): Objection =>
  rule.action === "deny"
    ? { action: "deny", subject, reason: `the rule ${rule.text} forbids it` }
    : { action: "ask", subject, reason: `the rule ${rule.text} asks for it`, grant };

/** Whether the text fits a pattern in which `*` stands for anything. It never backtracks further than the last star. */
export const fitsWildcard = (pattern: string, text: string): boolean =>
  fitsSequence(pattern.split(""), text.split(""), "*", (a, b) => a === b);

export function fitsSequence<P, T>(
  pattern: readonly P[],
  items: readonly T[],
  any: P,
  fits: (wanted: P, item: T) => boolean,
): boolean {
  let [at, star, resume] = [0, -1, 0];
  for (let i = 0; i < items.length; ) {
    if (pattern[at] === any) [star, resume] = [at++, i];
    else if (at < pattern.length && fits(pattern[at] as P, items[i] as T)) [at, i] = [at + 1, i + 1];
    else if (star < 0) return false;
    else [at, i] = [star + 1, ++resume];
  }
  return pattern.slice(at).every((wanted) => wanted === any);
}
