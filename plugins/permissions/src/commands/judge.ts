import { resolve } from "node:path";
import type { InForce } from "../guard.ts";
import { byRule, decisive, type Objection, type Rule } from "../rules.ts";
import { destinationOf, filesOf, isFolder, locate, staysInWorkspace } from "./files.ts";
import { lossOf, removalOf } from "./losses.ts";
import { allows, catches, exactPattern, patternOf, widePattern } from "./match.ts";
import { isBashLike, parseScript } from "./parse.ts";
import { riskOf } from "./risks.ts";
import type { Part, Script } from "./script.ts";
import { textOf } from "./words.ts";

export interface Circumstances extends InForce {
  rules: readonly Rule[];
  /** `outside` is a command that was sent out of the sandbox on purpose. */
  runs: "confined" | "unconfined" | "outside";
}

const JOB_CONTROL = /^(wait|kill) %\d*$/;
const OUTSIDE = "it would run outside the sandbox";

/** All that stands against a command: in each of its parts, in the files that it names, and in what is unclear. */
export async function judgeCommand(command: string | undefined, given: Circumstances): Promise<Objection[]> {
  if (given.runs !== "outside" && JOB_CONTROL.test(command ?? "")) return [];
  const foreign = !isBashLike(given.book.shell);
  const runs = foreign && given.runs === "confined" ? "unconfined" : given.runs;
  const kind = runs === "outside" ? "outside" : "exec";
  // What holds a command back inside the sandbox does so outside too; what lets it run inside does not.
  const rules = given.rules.filter((rule) => rule.kind === kind || (rule.kind === "exec" && rule.action !== "allow"));
  const script = parseScript(command ?? '"$COMMAND"', given.book.shell);
  const strict = runs === "outside" || rules.some((rule) => rule.action !== "allow" && coversAll(rule));

  const objections: Objection[] = [];
  let folder = given.site.cwd;
  for (const part of script.parts) {
    const removal = removalOf(part.words, given.site, (word) => resolve(locate(given.site, folder, word)));
    const harmless = runs === "outside" && part === script.parts[0] && staysInWorkspace(given.site, part);
    const risk = runs === "outside" ? OUTSIDE : runs === "unconfined" ? riskOf(part.words, foreign) : undefined;
    const loss = removal ?? lossOf(part.words, (steps) => isFolder(given.site, folder, steps));
    objections.push(...judgePart(part, kind, rules, loss, harmless ? undefined : risk));
    folder = destinationOf(given.site, folder, part) ?? folder;
  }
  const files = await judgeFiles(script, { ...given, runs }, strict);
  objections.push(...files.objections);

  const whole = command?.trim();
  const grant = whole ? `${kind}(${whole})` : kind;
  const subject = whole ? "run the whole command" : "run a command that its tool does not show";
  for (const rule of rules) {
    if (rule.action !== "allow" && (rule.pattern === whole || (coversAll(rule) && !script.parts[0]))) {
      if (rule.action === "deny" || !patternOf(rule)) objections.push(byRule(rule, subject, grant));
    }
  }
  // In the sandbox, what is unclear matters only if it could hide something that a rule is about.
  const wary = runs !== "confined" || rules.some(({ action }) => action !== "allow");
  const doubt = wary ? (script.doubts[0] ?? files.doubts[0]) : undefined;
  const reason = doubt ?? (runs === "outside" && !(script.plain && script.parts[0]) ? OUTSIDE : undefined);
  const allowed = rules.filter(({ action }) => action === "allow");
  const unbounded = allowed.some(coversAll) && allowed.length === rules.length;
  if (reason === undefined || unbounded) return objections;

  // No rule for a part can vouch for such a command, so it is asked about, and granted, as a whole.
  const denials = objections.filter(({ action }) => action === "deny");
  if (allowed.some(({ pattern }) => pattern === whole)) return denials;
  return [...objections.map((each) => ({ ...each, grant })), { action: "ask", subject, reason, grant }];
}

const coversAll = ({ pattern = "*" }: Rule): boolean => pattern === "*";

function judgePart(part: Part, kind: string, rules: Rule[], loss?: string, risk?: string): Objection[] {
  if (rules.length === 0 && !loss && !risk) return [];
  const subject = `run ${textOf(part)}`;
  const [exact, wide] = [`${kind}(${exactPattern(part)})`, `${kind}(${widePattern(part)})`];
  const matching = rules.filter((rule) => (rule.action === "allow" ? allows(rule, part) : catches(rule, part)));
  const isExact = ({ action, pattern }: Rule): boolean => action === "allow" && pattern === exactPattern(part);
  const denial = matching.find((rule) => rule.action === "deny" && catches(rule, part) === true);
  if (denial) return [byRule(denial, subject, exact)];
  if (matching.some((rule) => isExact(rule) && rule.source !== "user" && rule.source !== "project")) return [];

  const ask = (reason: string, grant: string): Objection[] => [{ action: "ask", subject, reason, grant }];
  const rule = decisive(matching);
  if (rule?.action === "deny") return ask(`it may turn out to be what the rule ${rule.text} forbids`, exact);
  // A wide rule such as `git push *` does not cover a force push: the rule must spell the loss out.
  const spellsOut = (each: Rule): boolean =>
    isExact(each) || (each.action === "allow" && lossOf(patternOf(each)?.words ?? []) === loss);
  if (loss && !matching.some(spellsOut)) return ask(loss, exact);
  if (rule?.action === "ask" && !(part.transparent && coversAll(rule))) {
    return [byRule(rule, subject, coversAll(rule) && !risk ? wide : exact)];
  }
  if (rule?.action === "allow" || !risk || part.transparent) return [];
  return ask(risk, kind === "exec" && /^exec\(\S+ \S+ \*\)$/.test(wide) ? wide : exact);
}

/** With `strict`, where every command needs a rule, so does every file that is written by a redirect. */
async function judgeFiles(
  script: Script,
  { site, places, rules, runs }: Circumstances,
  strict: boolean,
): Promise<{ objections: Objection[]; doubts: string[] }> {
  const ruled = rules.some(({ kind, action }) => (kind === "read" || kind === "write") && action !== "allow");
  if (runs === "confined" && !strict && !ruled) return { objections: [], doubts: [] };
  const { uses, doubts } = filesOf(script, site, runs !== "confined");
  const objections: Objection[] = [];
  for (const { access, path, redirected } of uses) {
    const [subject, grant] = [`${access} ${path}`, `${access}(${path})`];
    const rule = places.ruleFor(access, path, rules);
    // The sandbox holds the line for places, so only the user's own rules are looked at there.
    const objection = runs === "confined" ? undefined : await places.judge(access, path, rules);
    if (objection) objections.push(objection);
    else if (rule && rule.action !== "allow") objections.push(byRule(rule, subject, grant));
    else if (!rule && strict && redirected && access === "write") {
      objections.push({ action: "ask", subject, reason: "no rule allows this redirect", grant });
    }
  }
  return { objections, doubts: runs === "confined" && !strict ? [] : doubts };
}
