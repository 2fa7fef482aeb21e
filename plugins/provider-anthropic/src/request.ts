import type * as Api from "@anthropic-ai/sdk/resources/messages";
import type { JsonBody } from "@pie/http";
import type { AssistantMessage, Content, ModelRequest, SentMessage, Thinking, ToolMessage } from "@pie/kernel";

type Fields = Omit<Api.MessageCreateParamsStreaming, "messages">;

const CACHE = { cache_control: { type: "ephemeral" } } as const;
const BUDGETS: Record<Thinking, number> = {
  off: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 32_000,
};
/** Claude from 4.6 on. */
const ADAPTIVE = /claude-[a-z]+-(4[-.][6-9]\b|[5-9])/;

export function messagesBody(request: ModelRequest): JsonBody<SentMessage> {
  const { model, system, tools, messages } = request;
  const fields: Fields = { model: model.id, max_tokens: request.maxTokens, stream: true, ...thinkingFields(request) };
  if (system) fields.system = [{ type: "text", text: system, ...CACHE }];
  if (tools.length > 0) {
    fields.tools = tools.map(({ name, description, input }) => ({
      name,
      description,
      input_schema: { ...input, type: "object" },
    }));
  }
  // The cache looks back only 20 blocks from a mark, so the end of the previous request is marked as well as this one's.
  const previousEnd = messages.findLastIndex((message) => message.role === "assistant") - 1;
  const convert = (message: SentMessage, index: number): Api.MessageParam[] => {
    const content = blocksOf(message);
    const marked = message.role !== "assistant" && (index === previousEnd || index === messages.length - 1);
    if (marked) Object.assign(content.at(-1) ?? {}, CACHE);
    return [{ role: message.role === "assistant" ? "assistant" : "user", content }];
  };
  return { history: messages, convert, settled: Math.max(0, previousEnd), fields };
}

function thinkingFields({ model, thinking, maxTokens }: ModelRequest): Pick<Fields, "thinking" | "output_config"> {
  if (!model.reasoning) return {};
  if (model.compat?.adaptiveThinking ?? ADAPTIVE.test(model.id)) {
    // The newest models refuse to have thinking disabled, so "off" asks for the least.
    if (thinking === "off") return { output_config: { effort: "low" } };
    const effort = thinking === "minimal" ? "low" : thinking;
    return { thinking: { type: "adaptive", display: "summarized" }, ...(effort && { output_config: { effort } }) };
  }
  const budget = Math.min(BUDGETS[thinking ?? "off"], maxTokens - 1024);
  return budget >= 1024 ? { thinking: { type: "enabled", budget_tokens: budget } } : {};
}

function blocksOf(message: SentMessage): Api.ContentBlockParam[] {
  if (message.role === "user") return message.content.map(contentBlock);
  return message.role === "tool" ? message.results.map(resultBlock) : message.content.flatMap(replyBlocks);
}

function contentBlock(part: Content[number]): Api.TextBlockParam | Api.ImageBlockParam {
  if (part.type === "text") return { type: "text", text: part.text };
  const mediaType = part.mimeType as Api.Base64ImageSource["media_type"];
  return { type: "image", source: { type: "base64", media_type: mediaType, data: part.data } };
}

function resultBlock({ callId, content, isError }: ToolMessage): Api.ToolResultBlockParam {
  // An error result may hold only text.
  const flagged = isError && content.every((part) => part.type === "text");
  return {
    type: "tool_result",
    tool_use_id: callId,
    content: content.map(contentBlock),
    ...(flagged && { is_error: true }),
  };
}

function replyBlocks(part: AssistantMessage["content"][number]): Api.ContentBlockParam[] {
  if (part.type === "text") return [{ type: "text", text: part.text }];
  if (part.type === "toolCall") return [{ type: "tool_use", id: part.id, name: part.name, input: part.args }];
  const { signature, redacted } = part.opaque ?? {};
  if (typeof redacted === "string") return [{ type: "redacted_thinking", data: redacted }];
  return typeof signature === "string" && signature ? [{ type: "thinking", thinking: part.text, signature }] : [];
}
