import type { Static, TObject } from "@sinclair/typebox";
import type { Pie, Services, Surroundings } from "./context.ts";
import { Conversation } from "./conversation.ts";
import { HookRunner } from "./hooks.ts";
import type { Host, Launch } from "./host.ts";
import { conform } from "./schema.ts";
import { PluginTable, type Registrar } from "./table.ts";
import { within } from "./waiting.ts";

export interface Kernel extends Omit<Pie, "settings" | "flags" | keyof Registrar> {
  launch: Launch;
  /** Aborts every run and unloads every plugin. */
  close(): Promise<void>;
}

const NOBODY: Host = { ask: () => Promise.resolve({ status: "unavailable" }), show() {}, log() {} };

const sections = new WeakMap<TObject, { given: unknown; section: unknown }>();

/** Taps ask for their settings at every step, so a section is checked only when it has changed. */
function conformed<S extends TObject>(schema: S, given: unknown, name: string): Static<S> {
  const known = sections.get(schema);
  if (!known || known.given !== given) sections.set(schema, { given, section: conform(schema, given ?? {}, name) });
  return sections.get(schema)?.section as Static<S>;
}

/** A kernel with no plugins; give it some with `plugins.set`. */
export function createKernel(options: Partial<Launch & Surroundings> = {}): Kernel {
  const { cwd = "/", root = cwd, home = "/", env = {}, host = NOBODY, settings = {}, flags = {} } = options;
  const launch: Launch = { host, settings, flags };
  const running = new Set<Conversation>();
  const facing = (own?: Host): Host => ({
    ask: (question, signal) => (own ?? launch.host).ask(question, signal),
    show: (view) => (own ?? launch.host).show(view),
    log: (detail) => (own ?? launch.host).log(detail),
  });

  const plugins: PluginTable = new PluginTable(facing(), (name, registrar) => ({
    ...shared,
    ...registrar,
    settings: (schema) => conformed(schema, launch.settings[name], name),
    flags: (schema) =>
      conform(schema, Object.fromEntries(Object.keys(schema.properties).map((key) => [key, launch.flags[key]]))),
  }));
  const hooks = new HookRunner(plugins, launch);
  const service = <K extends keyof Services>(key: K): Promise<Services[K]> =>
    plugins.service(key) as Promise<Services[K]>;
  const shared: Omit<Kernel, "launch" | "close"> = {
    ...facing(),
    cwd,
    root,
    home,
    env,
    plugins,
    service,
    optional: async (key) => (plugins.offered("services").has(key) ? service(key) : undefined),
    open: (opened = {}) => new Conversation({ plugins, hooks, running, host: facing(opened.host) }, opened),
  };

  async function close(): Promise<void> {
    for (const conversation of running) conversation.abort();
    for (const conversation of running) await conversation.running;
    await within(3000, hooks.observed(), () => undefined);
    await plugins.set([]);
  }
  return { ...shared, launch, close };
}
