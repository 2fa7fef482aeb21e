import type { Pie } from "./context.ts";
import { blame, messageOf, PieError } from "./errors.ts";
import type { Host } from "./host.ts";
import { describe, type Kind, type Manifest } from "./manifest.ts";
import type { Plugin, Tool } from "./plugin.ts";
import { within } from "./waiting.ts";

export interface PluginSource {
  /** Its identity in settings and messages: "files" for @pie/files. */
  name: string;
  manifest: Manifest;
  /** Its folder or file, if it came from one. */
  path?: string;
  load: () => Promise<Plugin>;
}

/** One named thing that a plugin offers: its manifest entry now, its code on demand. */
export interface Contribution<K extends Kind> {
  plugin: string;
  declared: Item<Manifest[K]>;
  load: () => Promise<{ code: Item<Plugin[K]>; pie: Pie }>;
}
type Item<Table> = NonNullable<NonNullable<Table>[keyof NonNullable<Table>]>;

interface Slot {
  source: PluginSource;
  active?: Promise<{ plugin: Plugin; pie: Pie }>;
  undo: (() => unknown)[];
  foundTools: Record<string, Tool>;
  /** Its services by key, and its wrappers by what they wrap. */
  made: Map<unknown, Promise<unknown>>;
}

type Factory = (...given: unknown[]) => unknown;
export type Registrar = Pick<Pie, "addTool" | "onUnload">;

/** A plugin whose code is already at hand. */
export const inline = (name: string, plugin: Plugin): PluginSource => ({
  name,
  manifest: describe(plugin),
  load: () => Promise.resolve(plugin),
});

/** The plugins in force. Where two offer a tool, command or provider under one name, the later wins. */
export class PluginTable {
  /** Changes whenever what is on offer does. */
  revision = 0;
  loadSeconds = 10;
  #slots = new Map<string, Slot>();
  #wrappers: [key: string, Contribution<"wraps">][] = [];
  readonly #offers = new Map<Kind, Map<string, unknown>>();
  readonly #host: Host;
  readonly #contextFor: (plugin: string, registrar: Registrar) => Pie;

  constructor(host: Host, contextFor: (plugin: string, registrar: Registrar) => Pie) {
    this.#host = host;
    this.#contextFor = contextFor;
  }

  get sources(): PluginSource[] {
    return [...this.#slots.values()].map((slot) => slot.source);
  }

  /** Replaces the set. A source that was there already stays loaded; the others are unloaded, last first. */
  async set(sources: PluginSource[]): Promise<void> {
    const before = this.#slots;
    this.#slots = new Map();
    for (const source of sources) {
      const kept = before.get(source.name);
      const slot = kept?.source === source ? kept : { source, undo: [], foundTools: {}, made: new Map() };
      this.#slots.set(source.name, slot);
    }
    this.#changed();
    this.#wrappers = this.all("wraps");
    for (const [name, slot] of [...before].reverse()) if (this.#slots.get(name) !== slot) await this.#undo(slot);
  }

  /** What all plugins offer of one kind, by name. */
  offered<K extends Kind>(kind: K): ReadonlyMap<string, Contribution<K>> {
    if (!this.#offers.has(kind)) this.#offers.set(kind, new Map(this.all(kind)));
    return this.#offers.get(kind) as Map<string, Contribution<K>>;
  }

  /** The same with those that a later plugin hides. */
  all<K extends Kind>(kind: K): [name: string, Contribution<K>][] {
    return [...this.#slots.values()].flatMap((slot) => {
      const found: Record<string, Tool> = kind === "tools" ? slot.foundTools : {};
      return Object.entries({ ...slot.source.manifest[kind], ...found }).map(([name, declared]) => {
        const load = async (): Promise<{ code: unknown; pie: Pie }> => {
          const { plugin, pie } = await (slot.active ??= this.#activate(slot));
          const code: unknown = found[name] ?? (plugin[kind] as Record<string, unknown> | undefined)?.[name];
          if (code) return { code, pie };
          throw blame(`its manifest lists "${name}" under ${kind}, but its code does not`, slot.source.name);
        };
        return [name, { plugin: slot.source.name, declared, load } as Contribution<K>];
      });
    });
  }

  async service(key: string): Promise<unknown> {
    const supplier = this.offered("services").get(key);
    if (!supplier) throw new PieError("missing_service", `No plugin offers the "${key}" service.`);
    let service = await this.#once(supplier, key, []);
    for (const [name, wrapper] of this.#wrappers)
      if (name === key) service = await this.#once(wrapper, service, [service]);
    return service;
  }

  #once(
    { plugin, load }: Contribution<"services"> | Contribution<"wraps">,
    key: unknown,
    given: unknown[],
  ): Promise<unknown> {
    const made = this.#slots.get(plugin)?.made ?? new Map();
    if (!made.has(key))
      made.set(
        key,
        load().then(({ code, pie }) => (code as Factory)(...given, pie)),
      );
    return made.get(key).catch((error: unknown) => Promise.reject(blame(error, plugin)));
  }

  /** Services that are needed and missing, or offered twice. This reads manifests only. */
  problems(): PieError[] {
    const doubled = this.all("services").flatMap(([key, { plugin }]) => {
      const used = this.offered("services").get(key)?.plugin;
      const message = `Both ${plugin} and ${used} offer the "${key}" service; ${used} is used.`;
      const hint = `Run: pie extensions disable ${plugin}`;
      return used === plugin ? [] : [new PieError("doubled_service", message, { plugin, hint })];
    });
    return [...this.sources.flatMap((source) => this.#unmet(source)), ...doubled];
  }

  #unmet({ name, manifest }: PluginSource): PieError[] {
    return Object.entries(manifest.needs ?? {}).flatMap(([key, supplier]) => {
      if (this.offered("services").has(key)) return [];
      const message = `The ${name} plugin needs the "${key}" service, which no enabled plugin offers.`;
      return [new PieError("missing_service", message, { plugin: name, hint: `Run: pie install npm:${supplier}` })];
    });
  }

  async #activate(slot: Slot): Promise<{ plugin: Plugin; pie: Pie }> {
    const { name } = slot.source;
    const [unmet] = this.#unmet(slot.source);
    if (unmet) throw unmet;
    const pie = this.#contextFor(name, this.#registrar(slot));
    const start = async (): Promise<Plugin> => {
      const plugin = await slot.source.load();
      await plugin.setup?.(pie);
      return plugin;
    };
    try {
      return { plugin: await this.inTime(start()), pie };
    } catch (cause) {
      await this.#undo(slot);
      throw loadFailure(name, cause);
    }
  }

  /** Puts the load time limit on any step that runs a plugin's top level. */
  inTime<T>(loading: Promise<T>): Promise<T> {
    return within(this.loadSeconds * 1000, loading, () => {
      throw new Error(`it was still loading after ${this.loadSeconds} s`);
    });
  }

  #registrar(slot: Slot): Registrar {
    const onUnload = (undo: () => unknown): void => void slot.undo.push(undo);
    const addTool = (name: string, tool: Tool): (() => void) => {
      describe({ tools: { [name]: tool } });
      const remove = (): void => {
        if (slot.foundTools[name] === tool) delete slot.foundTools[name];
        this.#changed();
      };
      slot.foundTools[name] = tool;
      this.#changed();
      onUnload(remove);
      return remove;
    };
    return { addTool, onUnload };
  }

  async #undo({ undo, source }: Slot): Promise<void> {
    for (const step of undo.splice(0).reverse()) {
      await within(3000, Promise.resolve().then(step), () => undefined).catch((error: unknown) =>
        report(this.#host, blame(error, source.name)),
      );
    }
  }

  #changed(): void {
    this.#offers.clear();
    this.revision++;
  }
}

export const loadFailure = (plugin: string, cause: unknown): PieError =>
  new PieError("plugin_not_loaded", `The ${plugin} plugin did not load: ${messageOf(cause)}`, { plugin, cause });

/** Tells the user of a failure that pie carries on after. */
export function report(host: Host, error: PieError): void {
  host.log(error);
  host.show({ type: "notice", level: "warning", text: error.message, hint: error.details.hint });
}
