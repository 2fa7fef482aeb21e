import type * as Api from "@anthropic-ai/sdk/resources/messages";
import type { Meaning } from "@pie/http";
import { type OpenPart, PieError, type Reply, type ReplyEnd } from "@pie/kernel";

const STOPS: Partial<Record<Api.StopReason, ReplyEnd["stop"]>> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  pause_turn: "pause",
  refusal: "refusal",
  schema_enforcement_failed: "refusal",
};

/** Turns a stream's events into a reply. */
export class MessageReader {
  readonly #reply: Reply;
  readonly #parts = new Map<number, OpenPart>();
  readonly #usage: Partial<Api.MessageDeltaUsage> = {};
  #reason?: Api.StopReason | null;
  #whole = false;

  constructor(reply: Reply) {
    this.#reply = reply;
  }

  readonly read = (event: Api.RawMessageStreamEvent): Meaning => {
    switch (event.type) {
      case "message_start":
        this.#count(event.message.usage);
        return "nothing";
      case "content_block_start":
        this.#start(event.index, event.content_block);
        return "nothing";
      case "content_block_delta":
        this.#grow(this.#parts.get(event.index), event.delta);
        return "progress";
      case "message_delta":
        this.#reason = event.delta.stop_reason ?? this.#reason;
        this.#count(event.usage);
        return "progress";
      case "message_stop":
        this.#whole = true;
        return "done";
      default:
        return "nothing";
    }
  };

  end(): ReplyEnd {
    if (!this.#whole) throw new PieError("cut_off", "The reply ended before it was complete.");
    const counts = this.#usage;
    const reasoning = counts.output_tokens_details?.thinking_tokens ?? 0;
    const usage = {
      input: counts.input_tokens ?? 0,
      cacheRead: counts.cache_read_input_tokens ?? 0,
      cacheWrite: counts.cache_creation_input_tokens ?? 0,
      output: (counts.output_tokens ?? 0) - reasoning,
      reasoning,
    };
    const reported = usage.input + usage.cacheRead + usage.cacheWrite > 0;
    return { stop: STOPS[this.#reason ?? "end_turn"] ?? "end", usage: reported ? usage : undefined };
  }

  /** Counts are cumulative, and one that is null has not changed. */
  #count(usage: object | undefined): void {
    Object.assign(this.#usage, Object.fromEntries(Object.entries(usage ?? {}).filter(([, count]) => count !== null)));
  }

  #start(index: number, block: Api.RawContentBlockStartEvent["content_block"]): void {
    const open = (part: OpenPart, start = ""): void => {
      this.#parts.set(index, this.#reply.open(part));
      this.#reply.append(part, start);
    };
    if (block.type === "text") open({ type: "text", text: "" }, block.text);
    if (block.type === "thinking")
      open({ type: "thinking", text: "", opaque: { signature: block.signature } }, block.thinking);
    if (block.type === "redacted_thinking") open({ type: "thinking", text: "", opaque: { redacted: block.data } });
    if (block.type === "tool_use") {
      // Some compatible servers send the input whole, here, and no deltas.
      const whole = Object.keys(block.input ?? {}).length > 0 ? JSON.stringify(block.input) : "";
      open({ type: "toolCall", id: block.id, name: block.name, text: "" }, whole);
    }
  }

  #grow(part: OpenPart | undefined, delta: Api.RawContentBlockDelta): void {
    if (!part) return;
    if (delta.type === "text_delta") this.#reply.append(part, delta.text);
    if (delta.type === "thinking_delta") this.#reply.append(part, delta.thinking);
    if (delta.type === "input_json_delta") this.#reply.append(part, delta.partial_json);
    if (delta.type === "signature_delta" && part.type === "thinking") part.opaque = { signature: delta.signature };
  }
}
