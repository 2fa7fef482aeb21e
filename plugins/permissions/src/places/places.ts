import { existsSync } from "node:fs";
import type { Pie } from "@pie/kernel";
import type { Confinement } from "../policy.ts";
import type { Rulebook } from "../rulebook.ts";
import { byRule, decisive, type Objection, type Rule } from "../rules.ts";
import { fold, isWithin } from "./paths.ts";
import { covers, expand, type PathPattern, pathPattern } from "./patterns.ts";
import type { Site } from "./site.ts";
import { hiddenPlaces, type WritePlaces, writePlaces } from "./survey.ts";

export type Access = "read" | "write";
type Mounts = Pick<Confinement, "writable" | "readOnly" | "hidden">;

/** How long what was found on disk is relied on. */
const FRESH_MS = 1000;
/** Through these a process's variables and memory can be read, pie's own keys among them. */
const PROCESS_SECRETS = /^\/proc\/(?:[^/]+\/(?:task\/[^/]+\/)?(?:environ|mem|cmdline)|kcore)$/;
/** Of any project or repository, at any depth, which only a file tool can be held to. */
const CONTROL =
  /^.*?[\\/](?:\.pie|\.git(?:$|[\\/](?:(?:modules|worktrees)[\\/].+?[\\/])?(?:hooks|config|config\.worktree|commondir|gitdir)))(?=$|[\\/])/;

/** What may be read and written. File tools are judged by it, and the sandbox is built from it. */
export class Places {
  readonly #pie: Pie;
  readonly #site: Site;
  readonly #book: Rulebook;
  readonly #found = new Map<string, unknown>();
  #freshUntil = 0;

  constructor(pie: Pie, site: Site, book: Rulebook) {
    [this.#pie, this.#site, this.#book] = [pie, site, book];
  }

  /** For when something outside the sandbox may have made a repository or a credential. */
  forget(): void {
    this.#found.clear();
  }

  /** The rule that decides about a real path. What may not be read may not be edited either. */
  ruleFor(access: Access, path: string, rules: readonly Rule[]): Rule | undefined {
    const applies = ({ kind, action }: Rule): boolean => kind === access || (kind === "read" && action === "deny");
    // A name that a rule closes may be a link, and then what it leads to is closed.
    const leadsHere = (rule: Rule): boolean =>
      rule.action !== "allow" && this.#expand(rule).some((place) => isWithin(path, place));
    const matching = rules.filter((rule) => applies(rule) && (covers(this.#pattern(rule), path) || leadsHere(rule)));
    return decisive(matching, (rule) => this.#detail(rule));
  }

  async judge(access: Access, path: string, rules: readonly Rule[]): Promise<Objection | undefined> {
    const [subject, grant] = [`${access} ${path}`, `${access}(${path})`];
    const rule = this.ruleFor(access, path, rules);
    if (rule && rule.action !== "allow") return byRule(rule, subject, grant);
    const ask = (reason: string): Objection => ({ action: "ask", subject, reason, grant });
    const stands = (place: string): boolean => isWithin(path, place) && !this.#lifted(access, place, path, rules);

    if (this.#hidden().some(stands) || (PROCESS_SECRETS.test(path) && stands(path))) {
      return ask("it may hold credentials");
    }
    if (access === "read") return undefined;
    const { writable, readOnly } = await this.#writePlaces();
    // Only below the workspace, which may itself lie in pie's home.
    const from = isWithin(path, this.#site.top) ? this.#site.top.length : 0;
    const control = CONTROL.exec(fold(path.slice(from)))?.[0];
    const open = [...writable, ...this.#opened(rules)].filter((place) => isWithin(path, place));
    if (open.length === 0 && !rule) {
      const temporary = (await this.#pie.optional("sandbox"))?.tempFolder();
      return temporary && isWithin(path, this.#site.real(temporary)) ? undefined : ask(this.#outside());
    }
    // The user's home is read-only inside a wider workspace, but not to a writable place inside it.
    const guarded = readOnly.filter((place) => place !== this.#site.userHome || !open.some((w) => isWithin(w, place)));
    if (control) guarded.push(path.slice(0, from + control.length));
    return guarded.some(stands) ? ask("what it holds is run or obeyed outside the sandbox") : undefined;
  }

  /** What cannot be read, for the sandbox, and for a tool that is given a whole folder. */
  concealed(rules: readonly Rule[]): string[] {
    return this.#fresh(`concealed ${keyOf(rules)}`, () => {
      const hidden = this.#hidden().filter((place) => !this.#lifted("read", place, place, rules));
      return [...new Set([...hidden, ...this.#closed("read", rules)])];
    });
  }

  confinement(rules: readonly Rule[]): Promise<Mounts> {
    return this.#fresh(`confinement ${keyOf(rules)}`, () => this.#confinement(rules));
  }

  async #confinement(rules: readonly Rule[]): Promise<Mounts> {
    const places = await this.#writePlaces();
    const closed = this.#closed("write", rules);
    const writable = [...new Set([...places.writable, ...this.#opened(rules)])].filter(
      (place) => (this.ruleFor("write", place, rules)?.action ?? "allow") === "allow",
    );
    const guarded = places.readOnly.filter((place) => !this.#lifted("write", place, place, rules));
    const readOnly = [...new Set([...guarded, ...closed])].filter((place) =>
      writable.some((open) => isWithin(place, open)),
    );
    return { writable, readOnly, hidden: this.concealed(rules) };
  }

  /** A guarded place is opened only by a rule that names it or something in it, never by a wider one. */
  #lifted(access: Access, place: string, path: string, rules: readonly Rule[]): boolean {
    return rules.some((rule) => {
      if (rule.action !== "allow" || rule.kind !== access) return false;
      return isWithin(this.#pattern(rule).base, place) && covers(this.#pattern(rule), path);
    });
  }

  #opened(rules: readonly Rule[]): string[] {
    const allowed = rules.filter(({ action, kind }) => action === "allow" && kind === "write");
    return allowed.flatMap((rule) => this.#expand(rule)).filter((place) => existsSync(place));
  }

  /** A command cannot be asked about each file, so what a rule asks about is closed to it. */
  #closed(access: Access, rules: readonly Rule[]): string[] {
    return rules
      .filter(({ action, kind, pattern }) => action !== "allow" && kind === access && pattern)
      .flatMap((rule) => this.#expand(rule))
      .filter((place) => this.ruleFor(access, place, rules)?.action !== "allow");
  }

  #outside(): string {
    const { workspace, top } = this.#site;
    return workspace ? `it is outside the workspace, ${workspace}` : `${top} is too wide to be a workspace`;
  }

  #detail(rule: Rule): number {
    const { base, steps } = this.#pattern(rule);
    return (
      base.length +
      steps
        .filter((step) => step !== "**")
        .join("/")
        .replaceAll("*", "").length
    );
  }

  #pattern({ pattern, action }: Rule): PathPattern {
    const effect = action === "allow" ? "opens" : "closes";
    return this.#fresh(`${effect} ${pattern}`, () => pathPattern(this.#site, pattern, effect));
  }

  #expand(rule: Rule): string[] {
    return this.#fresh(`places ${rule.action} ${rule.pattern}`, () => expand(this.#site, this.#pattern(rule)));
  }

  #hidden(): string[] {
    return this.#fresh("hidden", () => hiddenPlaces(this.#site, this.#book));
  }

  #writePlaces(): Promise<WritePlaces> {
    return this.#fresh("write", () => writePlaces(this.#pie, this.#site, this.#book));
  }

  #fresh<T>(key: string, find: () => T): T {
    const start = Date.now();
    if (start >= this.#freshUntil) {
      this.#found.clear();
      this.#freshUntil = start + FRESH_MS;
    }
    if (!this.#found.has(key)) {
      this.#found.set(key, find());
      // The search of a large tree is repeated less often.
      this.#freshUntil = Math.max(this.#freshUntil, start + 20 * (Date.now() - start));
    }
    return this.#found.get(key) as T;
  }
}

const keyOf = (rules: readonly Rule[]): string => rules.map(({ action, text }) => action + text).join("\0");
