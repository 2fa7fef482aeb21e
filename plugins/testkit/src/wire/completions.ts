import { callsIn, deltas } from "../script.ts";
import { demand, isImage, sse, tokensIn, type WireFormat } from "./format.ts";

interface Message {
  role: string;
  content?: string | null | { type: string; text?: string; image_url?: { url: string } }[];
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

interface Body {
  model: string;
  messages: Message[];
  tools?: { function: { name: string } }[];
  stream_options?: { include_usage?: boolean };
}

/** OpenAI Chat Completions. */
export const completions: WireFormat<Body> = {
  check({ messages, tools }) {
    demand(tools?.length !== 0, "Invalid 'tools': empty array.");
    for (const tool of tools ?? [])
      demand(/^[\w-]{1,64}$/.test(tool.function.name), "Invalid 'tools[].function.name'.");
    const ids = new Set<string>();
    const unanswered = new Set<string | undefined>();
    for (const { role, content, tool_calls: calls, tool_call_id: answered } of messages) {
      if (role === "tool")
        demand(unanswered.delete(answered), "A message with role 'tool' must answer a preceding tool call.");
      else demand(unanswered.size === 0, "Each tool call must be followed by a message with role 'tool'.");
      demand(calls?.length !== 0, "Invalid 'messages[].tool_calls': empty array.");
      demand(role !== "assistant" || content?.length || calls, "An assistant message needs content or tool calls.");
      for (const { id, function: called } of calls ?? []) {
        demand(id.length > 0 && id.length <= 40 && !ids.has(id), `Invalid or repeated tool call id: ${id}`);
        JSON.parse(called.arguments);
        ids.add(id);
        unanswered.add(id);
      }
      for (const { image_url: image } of Array.isArray(content) ? content : []) {
        if (!image) continue;
        const [, type = "", data = ""] = /^data:(.*?);base64,(.*)/.exec(image.url) ?? [];
        demand(role === "user", "Image URLs are only allowed for messages with role 'user'.");
        demand(isImage(type, data), "You uploaded an unsupported image.");
      }
    }
    demand(unanswered.size === 0, "Each tool call must be followed by a message with role 'tool'.");
  },

  encode(step, turn, body) {
    const head = { id: `chatcmpl-${turn}`, object: "chat.completion.chunk", created: 1, model: body.model };
    const chunk = (delta: object, reason: string | null = null): string =>
      sse({ ...head, choices: [{ index: 0, delta, finish_reason: reason }] });
    const calls = callsIn(step, turn);
    const usage = { prompt_tokens: tokensIn(body), completion_tokens: tokensIn(step) };
    const reasons = {
      end: calls.length > 0 ? "tool_calls" : "stop",
      pause: "stop",
      length: "length",
      refusal: "content_filter",
    };
    return [
      chunk({ role: "assistant", content: "" }),
      ...deltas(step.thinking ?? "", step).map((delta) => chunk({ reasoning_content: delta })),
      ...deltas(step.text ?? "", step).map((delta) => chunk({ content: delta })),
      ...calls.flatMap(({ id, name, json }, index) => [
        chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
        ...deltas(json, step).map((delta) => chunk({ tool_calls: [{ index, function: { arguments: delta } }] })),
      ]),
      chunk({}, reasons[step.stop ?? "end"]),
      ...(body.stream_options?.include_usage ? [sse({ ...head, choices: [], usage })] : []),
      "data: [DONE]\n\n",
    ];
  },

  errorBody: (message) => ({ error: { message, type: "invalid_request_error", param: null, code: null } }),
};
