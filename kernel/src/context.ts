import type { Static, TObject } from "@sinclair/typebox";
import type { Conversation, ConversationOptions } from "./conversation.ts";
import type { Host } from "./host.ts";
import type { Tool } from "./plugin.ts";
import type { PluginTable } from "./table.ts";

/** Every service by its key. A plugin that offers one adds it here with `declare module "@pie/kernel"`. */
export interface Services {}

export interface Surroundings {
  cwd: string;
  /** The top of the repository that holds `cwd`, or else `cwd`. */
  root: string;
  /** pie's own folder. */
  home: string;
  /** The user's environment, as it was when pie started. */
  env: Readonly<Record<string, string | undefined>>;
}

/** All that a plugin can reach. Each plugin has its own, so what it registers is undone when it unloads. */
export interface Pie extends Host, Surroundings {
  plugins: PluginTable;
  /** This plugin's section of the settings, with the schema's defaults. */
  settings: <S extends TObject>(schema: S) => Static<S>;
  /** The flags of this run that the schema names. */
  flags: <S extends TObject>(schema: S) => Static<S>;
  /** Loads the plugin that offers the service, if need be. */
  service: <K extends keyof Services>(key: K) => Promise<Services[K]>;
  /** The same for a service that the plugin can do without. */
  optional: <K extends keyof Services>(key: K) => Promise<Services[K] | undefined>;
  open: (options?: ConversationOptions) => Conversation;
  /** Adds a tool that was found at run time, and returns what removes it. */
  addTool: (name: string, tool: Tool) => () => void;
  onUnload: (undo: () => unknown) => void;
}

/** What a tap, a provider or a slash command is given. */
export interface Context extends Pie {
  conversation: Conversation;
  /** Fires when the run is aborted. */
  signal: AbortSignal;
}

export interface ToolContext extends Context {
  /** Shows the user more of a running tool's output. */
  update: (delta: string) => void;
}
