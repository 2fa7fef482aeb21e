import type { Context, Conversation, Event } from "@pie/kernel";

const warned = new WeakSet<Conversation>();

/** Some local servers quietly drop what does not fit their window. All that shows is too low a count. */
export function warnOfShortInput(event: Event, { conversation, show }: Context): void {
  if (event.type !== "message_end" || event.message.role !== "assistant" || warned.has(conversation)) return;
  const { input, cacheRead, cacheWrite } = event.message.usage;
  const [read, sent] = [input + cacheRead + cacheWrite, conversation.inputTokens];
  if (read > sent * 0.55 || sent - read < 2000) return;
  warned.add(conversation);
  const text = `The server read ${read} tokens of about ${sent}, so it may be dropping part of the conversation.`;
  show({ type: "notice", level: "warning", text, hint: "Raise its context size (for Ollama, OLLAMA_CONTEXT_LENGTH)." });
}
