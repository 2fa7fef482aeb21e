import { runCall } from "./calls.ts";
import { blame, PieError } from "./errors.ts";
import { History } from "./history.ts";
import type { HookRunner, Scope } from "./hooks.ts";
import type { Event, Host, RunResult } from "./host.ts";
import { Log, type LogOptions } from "./log.ts";
import { type Run, runLoop, take } from "./loop.ts";
import { type Content, type Message, type ToolMessage, toContent, type UserMessage, type View } from "./messages.ts";
import type { Model, Thinking } from "./model.ts";
import type { Offer } from "./plugin.ts";
import { type PluginTable, report } from "./table.ts";

export interface ConversationOptions extends LogOptions {
  model?: Model;
  /** Who is asked and shown things for this conversation, if not the kernel's host. */
  host?: Host;
  /** Makes it a plugin's own question to the model, with this system prompt, no tools, and only `failure` taps. */
  aside?: string;
}

export type Input = string | Content | UserMessage;
export type QueueMode = "one-at-a-time" | "all";
export type Machinery = { plugins: PluginTable; hooks: HookRunner; host: Host; running: Set<Conversation> };

export class Conversation {
  readonly log: Log;
  readonly aside?: string;
  model?: Model;
  thinking?: Thinking;
  /** Our estimate of the size of the latest request. */
  inputTokens = 0;
  /** Steering is read before the model's next step; a follow-up, when it has finished. */
  readonly queues = { steer: [] as UserMessage[], followUp: [] as UserMessage[] };
  readonly queueModes: Record<"steer" | "followUp", QueueMode> = { steer: "one-at-a-time", followUp: "one-at-a-time" };
  readonly #machinery: Machinery;
  readonly #history: History;
  readonly #listeners = new Set<(event: Event) => void>();
  #controller = new AbortController();
  #running?: Promise<RunResult>;

  constructor(machinery: Machinery, options: ConversationOptions) {
    this.#machinery = machinery;
    this.model = options.model;
    this.aside = options.aside;
    this.log = new Log(options);
    this.#history = new History(this.log);
  }

  /** The history as the model has it. */
  get messages(): readonly Message[] {
    return this.#history.sync().messages;
  }

  /** The system prompt and tools that the model has; absent before the first request and after a reset. */
  get offer(): Offer | undefined {
    return this.#history.sync().offer;
  }

  /** The run in progress. */
  get running(): Promise<RunResult> | undefined {
    return this.#running;
  }

  /** Works on the input until the model has finished and the queues are empty. The promise never rejects. */
  prompt(input: Input): Promise<RunResult> {
    return this.#start([toMessage(input)], runLoop);
  }

  /** Makes other work a run, such as compaction: it can be aborted, and what is queued meanwhile comes after it. */
  occupy(work: (signal: AbortSignal) => Promise<unknown>): Promise<RunResult> {
    return this.#start([], ({ scope }) => work(scope.signal).then(() => scope.signal.throwIfAborted()));
  }

  steer(input: Input): void {
    this.queues.steer.push(toMessage(input));
  }

  followUp(input: Input): void {
    this.queues.followUp.push(toMessage(input));
  }

  /** Stops all work in progress. With an error, the run fails with it. */
  abort(error?: PieError): void {
    this.#controller.abort(error);
    this.#controller = new AbortController();
  }

  /** The one way to rewrite the past. It also drops thinking, and lets the system prompt and tools change. */
  reset(reason: string, messages = this.messages): void {
    this.#history.reset(reason, messages);
  }

  /** Runs one tool through the usual hooks, and logs nothing. */
  call(name: string, args: Record<string, unknown>): Promise<ToolMessage> {
    const id = `direct_${Math.random().toString(36).slice(2)}`;
    return runCall(this.#newRun([]), { type: "toolCall", id, name, args });
  }

  /** Runs a line such as "/name text". Gives nothing if the line names no slash command. */
  slash(line: string): Promise<View | void> | undefined {
    const [, name = "", text = ""] = /^\/(\S+)\s*(.*)$/s.exec(line) ?? [];
    const command = this.#machinery.plugins.offered("slash").get(name);
    const { scope } = this.#newRun([]);
    return command
      ?.load()
      .then(({ code, pie }) => code.run(text.trim(), { ...pie, ...scope }))
      .catch((error: unknown) => Promise.reject(blame(error, command.plugin)));
  }

  /** Returns what unsubscribes. */
  subscribe(listener: (event: Event) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  #newRun(incoming: UserMessage[]): Run {
    const { plugins, hooks, host } = this.#machinery;
    const { signal } = this.#controller;
    const ask: Host["ask"] = (question, own = signal) => host.ask(question, own);
    const scope: Scope = { ...host, conversation: this, signal, ask };
    const emit = (event: Event): void => {
      for (const listener of this.#listeners) {
        try {
          listener(event);
        } catch (error) {
          report(host, blame(error));
        }
      }
      hooks.notify(event, scope);
    };
    const record = (message: Message): void => {
      const entryId = this.log.append("message", message).id;
      emit({ type: "message_start", role: message.role });
      emit({ type: "message_end", message, entryId });
    };
    return { conversation: this, history: this.#history, plugins, hooks, scope, emit, record, incoming };
  }

  #start(incoming: UserMessage[], work: typeof runLoop): Promise<RunResult> {
    if (this.#running) throw new PieError("busy", "A task is running.", { hint: "Steer, follow up or abort it." });
    this.#machinery.running.add(this);
    return (this.#running = Promise.resolve(this.#newRun(incoming)).then((run) => this.#perform(run, work)));
  }

  async #perform(run: Run, work: typeof runLoop): Promise<RunResult> {
    const { steer, followUp } = this.queues;
    let outcome: Pick<RunResult, "status" | "error"> = { status: "done" };
    run.emit({ type: "agent_start" });
    try {
      await work(run);
      // A message may be queued in the instant after the loop's last look.
      while (run.incoming.push(...take(this, steer.length > 0 ? "steer" : "followUp")) > 0) await runLoop(run);
    } catch (thrown) {
      const { aborted, reason } = run.scope.signal;
      const error = aborted && !(reason instanceof PieError) ? undefined : blame(aborted ? reason : thrown);
      if (error) run.scope.log(error);
      outcome = error ? { status: "failed", error: error.toJSON() } : { status: "aborted" };
    }
    const left = [...run.incoming, ...steer.splice(0), ...followUp.splice(0)];
    const result = { ...outcome, reply: run.reply, unsent: left.filter((message) => !message.from) };
    this.#running = undefined;
    this.#machinery.running.delete(this);
    run.emit({ type: "agent_end", ...result });
    return result;
  }
}

function toMessage(input: Input): UserMessage {
  if (typeof input === "string") return { role: "user", content: toContent(input.toWellFormed()) };
  return Array.isArray(input) ? { role: "user", content: input } : input;
}
