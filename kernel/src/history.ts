import type { Entries, Entry, Log } from "./log.ts";
import { type CallPart, callsOf, type Message, toContent } from "./messages.ts";
import type { Offer } from "./plugin.ts";

const NO_RESULT = "Interrupted: no result was recorded. The call may have had effects; check before you repeat it.";

/** What the model has been told, computed from the log. Each call in it has exactly one result. */
export class History {
  /** Stays the same array until the past is rewritten. */
  messages: Message[] = [];
  offer?: Offer;
  /** The offer's sections, with later updates. */
  sections: Record<string, string> = {};
  readonly #log: Log;
  readonly #entryIds = new WeakMap<Message, number>();
  #unanswered: CallPart[] = [];
  #branch?: readonly Entry[];
  #read = 0;

  constructor(log: Log) {
    this.#log = log;
  }

  /** Catches up with the log. */
  sync(): this {
    const { branch } = this.#log;
    if (branch !== this.#branch) {
      this.#branch = branch;
      this.#read = Math.max(
        0,
        branch.findLastIndex((entry) => entry.kind === "reset"),
      );
      this.#restart([]);
    }
    for (const { id, kind, data } of branch.slice(this.#read)) {
      if (kind === "message") this.#add(data as Message, id);
      else if (kind === "reset") this.#restart((data as Entries["reset"]).messages);
      else if (kind === "offer") this.sections = { ...(this.offer = data as Offer).sections };
    }
    this.#read = branch.length;
    return this;
  }

  reset(reason: string, messages: readonly Message[]): void {
    // The next system prompt holds every section, so their updates are not carried over.
    const kept = messages.filter((message) => message.role !== "user" || !message.sections);
    this.#log.append("reset", { reason, messages: kept.map((message) => this.#entryIds.get(message) ?? message) });
  }

  #restart(messages: (number | Message)[]): void {
    this.messages = [];
    this.#unanswered = [];
    this.offer = undefined;
    for (const kept of messages) {
      const id = typeof kept === "number" ? kept : undefined;
      const message = (id === undefined ? kept : this.#log.get(id)?.data) as Message | undefined;
      // Thinking is bound to the exact past that it was made in.
      if (message?.role !== "assistant") this.#add(message, id);
      else this.#add({ ...message, content: message.content.filter((part) => part.type !== "thinking") }, id);
    }
  }

  #add(message: Message | undefined, entryId?: number): void {
    if (!Array.isArray(message?.content)) return;
    if (message.role === "tool") {
      const index = this.#unanswered.findIndex((call) => call.id === message.callId);
      if (index < 0) return;
      this.#unanswered.splice(index, 1);
    } else {
      for (const { id, name } of this.#unanswered) {
        this.messages.push({ role: "tool", callId: id, name, content: toContent(NO_RESULT), isError: true });
      }
      this.#unanswered = message.role === "assistant" ? callsOf(message) : [];
      if (message.role === "user") Object.assign(this.sections, message.sections);
    }
    if (entryId) this.#entryIds.set(message, entryId);
    this.messages.push(message);
  }
}
