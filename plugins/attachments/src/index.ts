import { type Context, definePlugin, type UserMessage } from "@pie/kernel";

export type * from "./services.ts";

// This file loads on every run. All else waits for an @, a large image or a PDF.
export default definePlugin({
  services: { media: async () => (await import("./media.ts")).createMedia() },
  // Before templates are expanded, so that their text attaches nothing. Slow, since a gate may ask the user.
  hooks: { input: { order: -200, slow: true, run: attachMentioned } },
});

function attachMentioned({ typed, ...message }: UserMessage, context: Context): UserMessage | Promise<UserMessage> {
  const [first] = message.content;
  const text = typed ?? (first?.type === "text" ? first.text : "");
  if (message.from || !text.includes("@")) return message;
  return import("./attach.ts").then(({ attach }) => attach(message, text, context));
}
