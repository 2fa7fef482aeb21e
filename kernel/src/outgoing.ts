import { type AssistantMessage, type Content, estimateTokens, type Message, toContent } from "./messages.ts";
import type { Model, SentMessage } from "./model.ts";

/** The strictest that the major APIs ask of a call's id. */
const LEGAL_ID = /^[\w-]{1,40}$/;

/** One history, fitted to one model. Each message is fitted once, and the same way after a resume. */
export class Outgoing {
  readonly messages: SentMessage[] = [];
  readonly history: readonly Message[];
  readonly model: Model;
  tokens = 0;
  readonly #usedIds = new Set<string>();
  #awaited: { id: string; sent: string }[] = [];
  #read = 0;

  constructor(history: readonly Message[], model: Model) {
    this.history = history;
    this.model = model;
  }

  /** Catches up with the history. */
  sync(): this {
    for (const message of this.history.slice(this.#read)) {
      this.tokens += estimateTokens(message);
      if (message.role === "assistant") this.#addReply(message);
      else if (message.role === "user") this.messages.push({ ...message, content: this.#fit(message.content) });
      else {
        const [call] = this.#awaited.splice(
          this.#awaited.findIndex(({ id }) => id === message.callId),
          1,
        );
        const result = { ...message, callId: call?.sent ?? message.callId, content: this.#fit(message.content) };
        const last = this.messages.at(-1);
        if (last?.role === "tool") last.results.push(result);
        else this.messages.push({ role: "tool", results: [result] });
      }
    }
    this.#read = this.history.length;
    return this;
  }

  #addReply(reply: AssistantMessage): void {
    const own = reply.provider === this.model.provider && reply.model === this.model.id;
    this.#awaited = [];
    const content = reply.content.flatMap((part): AssistantMessage["content"] => {
      if (part.type === "text") return part.text.trim() ? [part] : [];
      if (part.type === "thinking") return own ? [part] : [];
      let sent = part.id;
      for (let n = this.#usedIds.size; !LEGAL_ID.test(sent) || this.#usedIds.has(sent); n++) sent = `call_${n}`;
      this.#usedIds.add(sent);
      this.#awaited.push({ id: part.id, sent });
      return [{ ...part, id: sent }];
    });
    if (content.every((part) => part.type === "thinking")) return;
    if (reply.stop === "aborted") content.push({ type: "text", text: "[Interrupted by the user.]" });
    this.messages.push({ ...reply, content });
  }

  #fit(content: Content): Content {
    const fitted = content.flatMap((part): Content => {
      if (part.type === "text") return part.text.trim() ? [part] : [];
      return this.model.input.includes("image") ? [part] : toContent("[An image, which this model cannot see.]");
    });
    return fitted.length > 0 ? fitted : toContent("(empty)");
  }
}
