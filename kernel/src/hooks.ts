import { AsyncSeriesBailHook, AsyncSeriesWaterfallHook } from "tapable";
import type { Context, Pie } from "./context.ts";
import { blame, PieError } from "./errors.ts";
import type { Event, Host, Launch } from "./host.ts";
import { isContent } from "./messages.ts";
import type { Call, HookName, Hooks } from "./plugin.ts";
import { isObject } from "./schema.ts";
import { type Contribution, type PluginTable, report } from "./table.ts";
import { untilAborted, within } from "./waiting.ts";

/** One run of one conversation, as hooks, tools and providers see it. */
export type Scope = Pick<Context, "conversation" | "signal"> & Host;

type Handler = (given: unknown, context: Context) => unknown;
type Chain = { promise: (given: unknown, scope: Scope) => Promise<unknown> };
type Bail = "failure" | "gate" | "settle";
type Waterfall = "input" | "context" | "request" | "call" | "result";
const WATERFALLS = new Set<HookName>(["input", "context", "request", "call", "result"]);

/** Runs the taps that the manifests declare, loading each plugin when one of its taps first applies. */
export class HookRunner {
  readonly #plugins: PluginTable;
  readonly #launch: Launch;
  readonly #chains = new Map<HookName, Chain | undefined>();
  readonly #reported = new Set<string>();
  readonly #hung = new WeakSet<object>();
  readonly #observing = new Set<Promise<unknown>>();
  #observers: Contribution<"hooks">[] = [];
  #revision = -1;

  constructor(plugins: PluginTable, launch: Launch) {
    this.#plugins = plugins;
    this.#launch = launch;
  }

  /** Passes the value through every tap. */
  async refine<H extends Waterfall>(hook: H, given: Hooks[H][0], scope: Scope): Promise<Hooks[H][1]> {
    return ((await this.#run(hook, given, scope)) ?? given) as Hooks[H][1];
  }

  /** Asks each tap until one answers. */
  consult<H extends Bail>(hook: H, given: Hooks[H][0], scope: Scope): Promise<Hooks[H][1] | undefined> {
    return this.#run(hook, given, scope) as Promise<Hooks[H][1] | undefined>;
  }

  notify(event: Event, scope: Scope): void {
    if (scope.conversation.aside) return;
    this.#refresh();
    for (const observer of this.#observers) {
      if (!this.#applies(observer, event, scope)) continue;
      const seen = this.#call("event", observer, event, scope);
      this.#observing.add(seen);
      void seen.then(() => this.#observing.delete(seen));
    }
  }

  /** Settles when every observer has dealt with the events so far. */
  observed(): Promise<unknown> {
    return Promise.all(this.#observing);
  }

  async #run(hook: HookName, given: unknown, scope: Scope): Promise<unknown> {
    if (scope.conversation.aside && hook !== "failure") return undefined;
    this.#refresh();
    if (!this.#chains.has(hook)) this.#chains.set(hook, this.#build(hook));
    const chain = this.#chains.get(hook);
    return chain && untilAborted(chain.promise(given, scope), scope.signal, 500);
  }

  // tapable cannot remove a tap, so the hooks are built anew when the plugins change.
  #refresh(): void {
    if (this.#revision === this.#plugins.revision) return;
    this.#revision = this.#plugins.revision;
    this.#chains.clear();
    this.#observers = this.#taps("event");
  }

  #taps(hook: HookName): Contribution<"hooks">[] {
    const taps = this.#plugins.all("hooks").flatMap(([name, tap]) => (name === hook ? [tap] : []));
    return taps.sort((a, b) => (a.declared.order ?? 0) - (b.declared.order ?? 0) || (a.plugin < b.plugin ? -1 : 1));
  }

  #build(hook: HookName): Chain | undefined {
    const taps = this.#taps(hook);
    if (taps.length === 0) return undefined;
    const chain = WATERFALLS.has(hook)
      ? new AsyncSeriesWaterfallHook<[unknown, Scope]>(["given", "scope"])
      : new AsyncSeriesBailHook<[unknown, Scope], unknown>(["given", "scope"]);
    for (const tap of taps) {
      chain.tapPromise(tap.plugin, async (given, scope) =>
        this.#applies(tap, given, scope) && !this.#hung.has(tap.declared)
          ? this.#call(hook, tap, given, scope)
          : undefined,
      );
    }
    return chain;
  }

  #applies({ plugin, declared: { when } }: Contribution<"hooks">, given: unknown, { conversation }: Scope): boolean {
    if (!when) return true;
    const subject = given as { type?: Event["type"]; call?: Call } & Partial<Call>;
    const effects = (subject.call ?? subject).effects;
    return (
      (when.event?.some((type) => type === subject.type) ?? true) &&
      (when.flag?.some((name) => this.#launch.flags[name] !== undefined) ?? true) &&
      (when.setting?.some((key) => key in Object(this.#launch.settings[plugin])) ?? true) &&
      (when.entry?.some((kind) => conversation.log.last(kind)) ?? true) &&
      // A call whose effects are unknown may have any of them.
      (when.effect?.some((kind) => effects?.some((effect) => effect.kind === kind) ?? true) ?? true)
    );
  }

  async #call(hook: HookName, tap: Contribution<"hooks">, given: unknown, scope: Scope): Promise<unknown> {
    let pie: Pie | undefined;
    try {
      const loaded = await tap.load();
      pie = loaded.pie;
      const run = ("run" in loaded.code ? loaded.code.run : loaded.code) as Handler;
      let answer = run(given, { ...pie, ...scope });
      const limited = answer instanceof Promise && !tap.declared.slow && !/gate|failure|event/.test(hook);
      answer = (await (limited ? this.#inTime(answer as Promise<unknown>, hook, tap) : answer)) ?? undefined;
      if (hook === "event" || answer === undefined || fits(hook, answer)) return answer;
      throw new Error(`its ${hook} tap returned ${JSON.stringify(answer).slice(0, 80)}`);
    } catch (thrown) {
      const error = blame(thrown, tap.plugin);
      const meant = pie && (thrown instanceof PieError || scope.signal.aborted);
      if (meant && hook !== "event") throw error;
      if (!this.#reported.has(error.message)) report(scope, error);
      this.#reported.add(error.message);
      return hook === "gate" ? { deny: error.message } : undefined;
    }
  }

  #inTime(answer: Promise<unknown>, hook: HookName, tap: Contribution<"hooks">): Promise<unknown> {
    return within(this.#plugins.loadSeconds * 1000, answer, () => {
      this.#hung.add(tap.declared);
      throw new Error(`its ${hook} tap gave no answer in ${this.#plugins.loadSeconds} s, and is passed over`);
    });
  }
}

/** Catches a tap that returns the wrong thing, before that can reach the log. */
function fits(hook: Exclude<HookName, "event">, answer: unknown): boolean {
  const { content, sections, tools, name, deny, result } = Object(answer);
  if (hook === "failure") return answer === "retry";
  if (hook === "context") return Array.isArray(answer) && answer.every((message) => Array.isArray(message?.content));
  if (hook === "request") return isObject(sections) && Array.isArray(tools);
  if (hook === "input" || hook === "settle") return isContent(content);
  return Boolean(hook === "call" ? name : hook === "gate" ? deny : result);
}
