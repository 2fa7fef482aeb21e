import { createHash } from "node:crypto";
import { callsIn, deltas } from "../script.ts";
import { demand, isImage, sse, tokensIn, type WireFormat } from "./format.ts";

interface Block {
  type: string;
  text?: string;
  thinking?: string;
  signature?: string;
  id?: string;
  input?: unknown;
  tool_use_id?: string;
  is_error?: boolean;
  content?: string | Block[];
  source?: { media_type: string; data: string };
}

interface Body {
  model: string;
  max_tokens: number;
  system?: string | Block[];
  messages: { role: string; content: string | Block[] }[];
  tools?: { name: string; input_schema: Record<string, unknown> }[];
  thinking?: { type: string; budget_tokens?: number };
}

const blocksOf = (content: string | Block[] = []): Block[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

/** Like the newer Claude models, this binds thinking to the model, system prompt, tools and earlier messages. */
function sign(thinking: string | undefined, { model, system, tools, messages }: Body, position: number): string {
  const bound = [thinking, model, system, tools, messages.slice(0, position)];
  const json = JSON.stringify(bound, (key, value: unknown) => (key === "cache_control" ? undefined : value));
  return createHash("sha256").update(json).digest("base64");
}

function checkContent(block: Block): void {
  demand(block.type !== "text" || block.text?.trim(), "messages: text content blocks must contain non-whitespace text");
  demand(!block.source || isImage(block.source.media_type, block.source.data), "Could not process image");
  for (const inner of blocksOf(block.content)) {
    demand(
      !block.is_error || inner.type === "text",
      "tool_result: all content must be type `text` if `is_error` is true",
    );
    checkContent(inner);
  }
}

/** The Anthropic Messages API. */
export const messages: WireFormat<Body> = {
  check(body) {
    demand(body.max_tokens >= 1, "max_tokens: Field required");
    const budget = body.thinking?.budget_tokens;
    demand(
      budget === undefined || (budget >= 1024 && budget < body.max_tokens),
      "thinking.budget_tokens: out of range",
    );
    demand(
      JSON.stringify(body).split('"cache_control":').length <= 5,
      "A maximum of 4 blocks with cache_control may be provided.",
    );
    blocksOf(body.system).forEach(checkContent);
    for (const { name, input_schema: schema } of body.tools ?? []) {
      demand(/^[\w-]{1,64}$/.test(name), "tools.name: String should match pattern");
      demand(
        schema.type === "object" && !(schema.anyOf || schema.oneOf || schema.allOf),
        "tools.input_schema: must be an object",
      );
    }
    demand(body.messages[0]?.role === "user", 'messages: first message must use the "user" role');
    const ids = new Set<string>();
    const unanswered = new Set<string | undefined>();
    const unpaired = "`tool_use` ids were found without `tool_result` blocks immediately after";
    for (const [position, { role, content }] of body.messages.entries()) {
      const blocks = blocksOf(content);
      demand(blocks.length > 0, `messages.${position}: all messages must have non-empty content`);
      for (const block of blocks) {
        checkContent(block);
        if (block.type === "tool_result")
          demand(unanswered.delete(block.tool_use_id), "unexpected `tool_use_id` found");
        else demand(unanswered.size === 0, unpaired);
        const signed = block.type !== "thinking" || block.signature === sign(block.thinking, body, position);
        demand(signed, `messages.${position}.content.0: Invalid \`signature\` in \`thinking\` block`);
      }
      demand(unanswered.size === 0, unpaired);
      for (const { id = "", input } of blocks.filter((block) => block.type === "tool_use")) {
        demand(
          role === "assistant" && /^[\w-]{1,64}$/.test(id) && !ids.has(id),
          "`tool_use` ids must be legal and unique",
        );
        demand(
          typeof input === "object" && input && !Array.isArray(input),
          "tool_use.input: Input should be a valid dictionary",
        );
        ids.add(id);
        unanswered.add(id);
      }
    }
    demand(unanswered.size === 0, unpaired);
  },

  encode(step, turn, body) {
    const event = (type: string, fields: object = {}): string => sse({ type, ...fields }, type);
    const pieces = (type: string, key: string, text: string): object[] =>
      deltas(text, step).map((piece) => ({ type, [key]: piece }));
    const calls = callsIn(step, turn);
    const blocks: [start: object, deltas: object[]][] = [];
    if (step.thinking !== undefined) {
      const signature = { type: "signature_delta", signature: sign(step.thinking, body, body.messages.length) };
      blocks.push([
        { type: "thinking", thinking: "", signature: "" },
        [...pieces("thinking_delta", "thinking", step.thinking), signature],
      ]);
    }
    if (step.text !== undefined) blocks.push([{ type: "text", text: "" }, pieces("text_delta", "text", step.text)]);
    for (const { id, name, json } of calls) {
      blocks.push([{ type: "tool_use", id, name, input: {} }, pieces("input_json_delta", "partial_json", json)]);
    }
    const reasons = {
      end: calls.length > 0 ? "tool_use" : "end_turn",
      pause: "pause_turn",
      length: "max_tokens",
      refusal: "refusal",
    };
    const usage = {
      input_tokens: tokensIn(body),
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      output_tokens: 1,
    };
    return [
      event("message_start", {
        message: { id: `msg_${turn}`, type: "message", role: "assistant", model: body.model, content: [], usage },
      }),
      event("ping"),
      ...blocks.flatMap(([start, changes], index) => [
        event("content_block_start", { index, content_block: start }),
        ...changes.map((delta) => event("content_block_delta", { index, delta })),
        event("content_block_stop", { index }),
      ]),
      event("message_delta", {
        delta: { stop_reason: reasons[step.stop ?? "end"] },
        usage: { output_tokens: tokensIn(step) },
      }),
      event("message_stop"),
    ];
  },

  errorBody: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
};
