import type { JsonBody } from "@pie/http";
import {
  type AssistantMessage,
  type Content,
  callsOf,
  type Model,
  type ModelRequest,
  type SentMessage,
  type ToolMessage,
  textOf,
} from "@pie/kernel";
import type { ReasoningEffort } from "openai/resources";
import type * as Chat from "openai/resources/chat/completions";

type Fields = Omit<Chat.ChatCompletionCreateParamsStreaming, "messages">;

interface Quirks {
  maxTokensField: "max_tokens" | "max_completion_tokens";
  /** Sent whatever the thinking level. */
  reasoningEffort?: ReasoningEffort;
  /** Every turn that calls a tool must carry reasoning_content, if only an empty one. */
  requiresReasoningContent: boolean;
  promptCacheKey: boolean;
}

const quirksOf = ({ id, baseUrl, reasoning = false, compat }: Model): Quirks => ({
  maxTokensField: /^(gpt-\d|o\d)/.test(id) ? "max_completion_tokens" : "max_tokens",
  requiresReasoningContent: reasoning && /deepseek|kimi|glm/i.test(id),
  promptCacheKey: baseUrl.startsWith("https://api.openai.com/"),
  ...compat,
});

export function completionBody(request: ModelRequest, conversationId: string): JsonBody<SentMessage> {
  const { model, system, tools, thinking } = request;
  const quirks = quirksOf(model);
  const effort = thinking === "off" ? "none" : thinking;
  const fields: Fields = {
    model: model.id,
    stream: true,
    stream_options: { include_usage: true },
    [quirks.maxTokensField]: request.maxTokens,
    reasoning_effort: quirks.reasoningEffort ?? (model.reasoning ? effort : undefined),
    prompt_cache_key: quirks.promptCacheKey ? conversationId.slice(0, 64) : undefined,
  };
  if (tools.length > 0) {
    fields.tools = tools.map(({ name, description, input }) => ({
      type: "function",
      function: { name, description, parameters: input },
    }));
  }
  const lead = system ? [{ role: "system", content: system }] : [];
  return { history: request.messages, convert: (message) => toWire(message, quirks), lead, fields };
}

function toWire(message: SentMessage, quirks: Quirks): Chat.ChatCompletionMessageParam[] {
  if (message.role === "user") return [userMessage(message.content)];
  return message.role === "tool" ? toolMessages(message.results) : [assistantMessage(message, quirks)];
}

function userMessage(content: Content): Chat.ChatCompletionUserMessageParam {
  if (content.every((part) => part.type === "text")) return { role: "user", content: textOf({ content }) };
  const parts = content.map(
    (part): Chat.ChatCompletionContentPart =>
      part.type === "text"
        ? part
        : { type: "image_url", image_url: { url: `data:${part.mimeType};base64,${part.data}` } },
  );
  return { role: "user", content: parts };
}

/** A tool message takes no images, so they follow in a user message. */
function toolMessages(results: ToolMessage[]): Chat.ChatCompletionMessageParam[] {
  const answers = results.map((result): Chat.ChatCompletionMessageParam => {
    const text = textOf(result) || "The image follows.";
    return { role: "tool", tool_call_id: result.callId, content: result.isError ? `Error: ${text}` : text };
  });
  const images = results.flatMap((result) => result.content.filter((part) => part.type === "image"));
  return images.length > 0
    ? [...answers, userMessage([{ type: "text", text: "Images from the tools:" }, ...images])]
    : answers;
}

function assistantMessage(message: AssistantMessage, quirks: Quirks): Chat.ChatCompletionAssistantMessageParam {
  const calls = callsOf(message).map(
    ({ id, name, args }): Chat.ChatCompletionMessageToolCall => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }),
  );
  const reasoning: Record<string, string> =
    calls.length > 0 && quirks.requiresReasoningContent ? { reasoning_content: "" } : {};
  for (const part of message.content) {
    const field = part.type === "thinking" && part.opaque?.field;
    if (typeof field === "string" && part.type === "thinking") reasoning[field] = (reasoning[field] ?? "") + part.text;
  }
  return {
    role: "assistant",
    content: textOf(message) || null,
    ...reasoning,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}
