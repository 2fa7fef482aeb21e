import { join, resolve } from "node:path";
import type {} from "@pie/cli";
import { type Conversation, conform, isObject, type Pie } from "@pie/kernel";
import { loadSettings } from "@pie/kernel/node";
import type {} from "@pie/store";
import type { Site } from "./places/site.ts";
import { type Action, parseRule, type Rule } from "./rules.ts";
import { Flags, Settings } from "./settings.ts";

type Answers = { allow: string[]; deny: string[] };
const ACTIONS = ["deny", "ask", "allow"] as const;

declare module "@pie/kernel" {
  interface Entries {
    /** All the rules that the user has given for this conversation. */
    permissions: Answers;
  }
}

/** The settings, flags and answers, as rules. */
export class Rulebook {
  readonly settings: Pick<Settings, "network" | "ports" | "writable" | "hidden">;
  /** The shell that the settings name, if any. */
  readonly shell?: string;
  readonly #pie: Pie;
  readonly #project: string;
  #standing: Rule[];

  static async load(pie: Pie, site: Site): Promise<Rulebook> {
    const own = await loadSettings([join(pie.home, "settings.json")]);
    const local = (await pie.optional("loader"))?.project;
    const theirs = local?.trusted ? await loadSettings([join(local.folder, ".pie", "settings.json")]) : {};
    const shell = [theirs.shell, own.shell].filter(isObject).find(({ program }) => program)?.program;
    const user = conform(Settings, own.permissions ?? {}, "permissions");
    return new Rulebook(pie, site, user, typeof shell === "string" ? shell : undefined);
  }

  /** A project's list replaces the user's when settings are merged, so the user's own are added back. */
  constructor(pie: Pie, site: Site, user: Settings, shell?: string) {
    const merged = pie.settings(Settings);
    const both = <T>(list: (settings: Settings) => T[]): T[] => [...new Set([...list(user), ...list(merged)])];
    this.settings = {
      network: merged.network,
      ports: both(({ ports }) => ports),
      writable: both(({ writable }) => writable),
      hidden: both(({ hidden }) => hidden),
    };
    const saved = Object.entries(user.projects).filter(
      ([folder]) => resolve(site.userHome, folder.replace(/^~(?=$|[\\/])/, ".")) === site.top,
    );
    this.#standing = [
      ...ACTIONS.flatMap((action) => [
        ...both((settings) => settings[action]).map((text) =>
          parseRule(text, action, user[action].includes(text) ? "user" : "project"),
        ),
        ...saved.flatMap(([, lists]) => parseAll(lists[action], action, "saved")),
      ]),
      ...parseAll(pie.flags(Flags).allow, "allow", "flag"),
    ];
    [this.#pie, this.#project, this.shell] = [pie, site.top, shell];
  }

  rules(conversation?: Conversation): readonly Rule[] {
    const answers = conversation?.log.last("permissions");
    if (!answers) return this.#standing;
    const given = (["deny", "allow"] as const).flatMap((action) => parseAll(answers[action], action, "conversation"));
    return [...this.#standing, ...given];
  }

  /** Keeps an answer in the conversation's log, or with no conversation until pie exits. */
  remember(action: keyof Answers, texts: string[], conversation?: Conversation): void {
    const answers = conversation?.log.last("permissions") ?? { allow: [], deny: [] };
    if (conversation) conversation.log.append("permissions", { ...answers, [action]: [...answers[action], ...texts] });
    else this.#standing = [...this.#standing, ...parseAll(texts, action, "conversation")];
  }

  /** Keeps an answer in the user's own settings, for this project alone. */
  async save(action: keyof Answers, texts: string[]): Promise<void> {
    this.#standing = [...this.#standing, ...parseAll(texts, action, "saved")];
    const store = await this.#pie.service("store");
    const file = join(this.#pie.home, "settings.json");
    // Another pie may be saving too, and the list is read before it is replaced.
    await store.withLock(`${file}.rules`, async () => {
      const { projects } = conform(Settings, (await loadSettings([file])).permissions ?? {}, "permissions");
      const list = new Set([...(projects[this.#project]?.[action] ?? []), ...texts]);
      await store.updateJson(file, ["permissions", "projects", this.#project, action], [...list]);
    });
  }
}

const parseAll = (texts: string[] | undefined, action: Action, source: Rule["source"]): Rule[] =>
  texts?.map((text) => parseRule(text, action, source)) ?? [];
