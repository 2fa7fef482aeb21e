import type { Static, TObject, TSchema } from "@sinclair/typebox";
import type { Context, Pie, Services, ToolContext } from "./context.ts";
import type { PieError } from "./errors.ts";
import type { Event } from "./host.ts";
import type { AssistantMessage, Content, Message, ToolMessage, UserMessage, View } from "./messages.ts";
import type { ModelRequest, Reply, ReplyEnd, ToolSpec } from "./model.ts";

type Awaitable<T> = T | Promise<T>;

export type EffectKind = "read" | "write" | "exec" | "net";
/** The target is an absolute path, a command or a host. */
export type Effect = { kind: EffectKind; target?: string };
export type ToolResult = Pick<ToolMessage, "isError" | "view" | "details"> & { content: string | Content };

export interface Tool<Input extends TSchema = TSchema> {
  /** Its first sentence is all that a deferred tool costs. */
  description: string;
  input: Input;
  /** All that the tool can do; `[]` is nothing. A tool that leaves this out is taken to do anything, and runs alone. */
  effects?: EffectKind[];
  /** What one call does, and to what. */
  effectsOf?(args: Static<Input>, context: Context): Effect[];
  /** Asks for the whole schema to be in every request. */
  direct?: boolean;
  /** More for the model to read before it first uses a deferred tool. */
  guide?: string;
  /** Whatever it throws becomes an error result. */
  run(args: Static<Input>, context: ToolContext): Awaitable<string | ToolResult>;
}

/** A command's `data` is what `--json` prints; its `view` is for people. A `failure` is reported after them. */
export type CommandResult = { data: unknown; view?: View; meta?: object; help?: string[]; failure?: PieError };

export interface Command<Flags extends TObject = TObject> {
  description: string;
  /** Its words, such as "<source> [more...]". */
  usage?: string;
  flags?: Flags;
  run(input: { words: string[]; flags: Static<Flags> }, pie: Pie): Awaitable<CommandResult>;
}

export interface Call {
  id: string;
  name: string;
  args: unknown;
  /** Known from the gate on, and only if the tool declares any. */
  effects?: readonly Effect[];
}

/** What the next request should offer. The kernel sends a change of sections as a new message. */
export type Offer = { sections: Readonly<Record<string, string>>; tools: readonly ToolSpec[] };

/** What each hook is given, and what a tap may return. A tap that returns nothing changes nothing. */
export interface Hooks {
  /** A message on its way into the log. */
  input: [given: UserMessage, returns: UserMessage];
  /** The history before each request. Adding to its end is free; any other change is logged as a reset. */
  context: [given: readonly Message[], returns: readonly Message[]];
  request: [given: Offer, returns: Offer];
  /** A request failed. The first tap to answer wins; with no answer the run fails. */
  failure: [given: { error: PieError; attempt: number }, returns: "retry"];
  call: [given: Call, returns: Call];
  /** Sees the call validated and frozen. Any denial wins, and a gate that throws or fails to load denies. */
  gate: [given: Readonly<Call>, returns: { deny: string }];
  result: [given: { call: Call; result: ToolMessage }, returns: { call: Call; result: ToolMessage }];
  /** The model has finished. The first tap to answer gives it more to do. */
  settle: [given: AssistantMessage, returns: UserMessage];
  /** Observers cannot block or fail a run. */
  event: [given: Event, returns: never];
}

export type HookName = keyof Hooks;
export type TapFunction<H extends HookName> = (given: Hooks[H][0], context: Context) => Awaitable<Hooks[H][1] | void>;

export interface TapOptions {
  /** Lower runs first; the default is 0, and ties go by plugin name. */
  order?: number;
  /** Lifts the time limit, for a tap that waits on the user or a model. Gates and `failure` taps have none. */
  slow?: boolean;
  /** The tap applies, and its plugin loads, only when every list here has a match. */
  when?: { effect?: EffectKind[]; event?: Event["type"][]; flag?: string[]; setting?: string[]; entry?: string[] };
}

export interface Plugin {
  tools?: Record<string, Tool>;
  /** By their words: "models list" is `pie models list`. */
  commands?: Record<string, Command>;
  slash?: Record<string, { description: string; run(text: string, context: Context): Awaitable<View | void> }>;
  /** Flags of a run. A property may name a `short` letter. */
  flags?: TObject;
  settings?: TObject;
  /** By the API that each speaks. A provider settles only when the reply is whole, or throws a PieError. */
  providers?: Record<string, (request: ModelRequest, reply: Reply, context: Context) => Promise<ReplyEnd>>;
  hooks?: { [H in HookName]?: TapFunction<H> | (TapOptions & { run: TapFunction<H> }) };
  /** Each is made once, on first use. */
  services?: { [K in keyof Services]?: (pie: Pie) => Awaitable<Services[K]> };
  /** Each takes another plugin's service, and gives what everyone gets in its place. */
  wraps?: { [K in keyof Services]?: (inner: Services[K], pie: Pie) => Awaitable<Services[K]> };
  /** The services that it cannot do without, each with the package that usually offers it. */
  needs?: { [K in keyof Services]?: string };
  /** For `pie doctor`. A check says what it found, or throws a PieError whose hint is the remedy. */
  checks?: Record<
    string,
    { description: string; run(pie: Pie): Awaitable<string | { warning: string; hint: string }> }
  >;
  /** Runs once, when the plugin's code is first needed. */
  setup?(pie: Pie): Awaitable<void>;
}

export const definePlugin = (plugin: Plugin): Plugin => plugin;
export const tool = <Input extends TSchema>(definition: Tool<Input>): Tool<Input> => definition;
export const command = <Flags extends TObject>(definition: Command<Flags>): Command<Flags> => definition;
