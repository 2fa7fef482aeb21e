import type { Meaning } from "@pie/http";
import { type OpenPart, PieError, type Reply, type ReplyEnd, type Usage } from "@pie/kernel";
import type { CompletionUsage } from "openai/resources";
import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import { CallAccumulator } from "./call-accumulator.ts";

const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;

/** OpenAI's chunk as compatible servers send it: with fields missing, and others added. */
interface Chunk {
  choices?: { delta?: Delta | null; finish_reason?: string | null; usage?: WireUsage | null }[] | null;
  usage?: WireUsage | null;
}
type Delta = ChatCompletionChunk.Choice.Delta & { [Field in (typeof REASONING_FIELDS)[number]]?: string | null };
type WireUsage = Partial<CompletionUsage> & { prompt_cache_hit_tokens?: number; cached_tokens?: number };

/** Turns a stream's chunks into a reply. */
export class CompletionReader {
  readonly #reply: Reply;
  readonly #calls: CallAccumulator;
  #text?: OpenPart;
  #thinking?: OpenPart;
  #reason?: string;
  #refused = false;
  #usage?: WireUsage;

  constructor(reply: Reply) {
    this.#reply = reply;
    this.#calls = new CallAccumulator(reply);
  }

  readonly read = (chunk: Chunk): Meaning => {
    const reply = this.#reply;
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? {};
    this.#usage = chunk.usage ?? choice?.usage ?? this.#usage;
    this.#reason = choice?.finish_reason || this.#reason;
    this.#refused ||= Boolean(delta.refusal);

    const text = delta.content || delta.refusal;
    const field = REASONING_FIELDS.find((name) => delta[name]);
    if (field)
      reply.append(
        (this.#thinking ??= reply.open({ type: "thinking", text: "", opaque: { field } })),
        delta[field] ?? "",
      );
    if (text && typeof text !== "string") throw new PieError("rejected", "The server sent content that is not text.");
    if (text) reply.append((this.#text ??= reply.open({ type: "text", text: "" })), text);
    for (const call of delta.tool_calls ?? []) this.#calls.add(call);
    if (choice?.finish_reason) return "whole";
    return text || field || delta.tool_calls?.length ? "progress" : "nothing";
  };

  /** The reason says only whether the reply is whole; whether it holds calls is plain from the reply itself. */
  end(): ReplyEnd {
    const reason = this.#reason;
    if (!reason) throw new PieError("cut_off", "The reply ended before it was complete.");
    if (/error|abort|insufficient/.test(reason))
      throw new PieError("server", `The server gave up on the reply (${reason}).`);
    const refused = this.#refused || /content_filter|sensitive/.test(reason);
    const stop = refused ? "refusal" : /length|max_tokens|context/.test(reason) ? "length" : "end";
    return { stop, usage: this.#usage?.prompt_tokens ? normalise(this.#usage) : undefined };
  }
}

/** Cached tokens are counted in the prompt's, and reasoning in the completion's; xAI alone counts it beside them. */
function normalise(usage: WireUsage): Usage {
  const { prompt_tokens: prompt = 0, completion_tokens: completion = 0, prompt_tokens_details: details } = usage;
  const cacheRead = details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? 0;
  const cacheWrite = details?.cache_write_tokens ?? 0;
  const reasoning = usage.completion_tokens_details?.reasoning_tokens ?? 0;
  const generated = Math.max(completion, (usage.total_tokens ?? 0) - prompt);
  const input = Math.max(0, prompt - cacheRead - cacheWrite);
  return { input, cacheRead, cacheWrite, output: Math.max(0, generated - reasoning), reasoning };
}
