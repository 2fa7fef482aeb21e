import type { Context, Message, PieError } from "@pie/kernel";

const holds = (message: Message, type: string): boolean => message.content.some((part) => part.type === type);

/** Takes out what the server rejected, so that one block cannot spoil every later request. */
export function repair(error: PieError, { conversation, show }: Context): "retry" | undefined {
  const { messages } = conversation;
  let repaired: readonly Message[];
  if (error.code === "bad_thinking" && messages.some((message) => holds(message, "thinking"))) {
    // Every reset drops thinking.
    repaired = messages;
  } else if (/^(bad_image|too_large)$/.test(error.code) && messages.some((message) => holds(message, "image"))) {
    // Images from before the last reply were accepted once, so they go only if dropping the new ones did not help.
    const lastReply = messages.findLastIndex((message) => message.role === "assistant");
    const from = messages.slice(lastReply + 1).some((message) => holds(message, "image")) ? lastReply + 1 : 0;
    repaired = messages.map((message, index) => (index >= from ? withoutImages(message, error) : message));
  } else {
    return undefined;
  }
  conversation.reset(error.message, repaired);
  show({ type: "notice", level: "warning", text: error.message, hint: "Trying again without it." });
  return "retry";
}

function withoutImages(message: Message, error: PieError): Message {
  if (message.role === "assistant" || !holds(message, "image")) return message;
  const note = { type: "text", text: `[An image was removed here. ${error.message}]` } as const;
  return { ...message, content: message.content.map((part) => (part.type === "image" ? note : part)) };
}
