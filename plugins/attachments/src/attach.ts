import { type Content, type Context, textOf, type UserMessage } from "@pie/kernel";
import type {} from "@pie/models";
import { type Mention, mentionsIn } from "./mentions.ts";

/** The most images that every provider takes in one message. */
const MAX_FILES = 20;

/** Adds each file that `typed` names to the message, as the read tool gives it. */
export async function attach(message: UserMessage, typed: string, context: Context): Promise<UserMessage> {
  // /skills/use sends one text that holds a skill, which may come from a project, and any piped input.
  const mentions = typed.startsWith("<skill ") ? [] : mentionsIn(typed, context);
  if (mentions.length === 0) return message;
  // How much of a file is read depends on the model's window.
  (await context.optional("models"))?.choose(context.conversation);
  const content = [...message.content];
  const seen: unknown[] = [];
  for (const mention of mentions.slice(0, MAX_FILES)) content.push(...(await read(mention, context, seen)));
  const extra = mentions.slice(MAX_FILES).map(({ path }) => path);
  if (extra.length > 0) warn(`One prompt takes ${MAX_FILES} files. Not attached: ${extra.join(", ")}.`, context);
  return { ...message, content, ...(seen.length > 0 && { seen }) };
}

async function read(mention: Mention, context: Context, seen: unknown[]): Promise<Content> {
  const { conversation, signal } = context;
  const result = await conversation.call("read", { ...mention });
  signal.throwIfAborted();
  if (result.isError) {
    warn(`@${mention.path} was not attached. ${textOf(result)}`, context);
    return [];
  }
  if (result.details?.seen) seen.push(result.details.seen);
  const images = result.content.filter((part) => part.type === "image");
  if (images.length > 0 && conversation.model?.input.includes("image") === false)
    warn(`${conversation.model.id} cannot see images, such as ${mention.path}.`, context);
  if (result.details?.more && !mention.limit)
    warn(`Only the start of ${mention.path} is attached; the model can read the rest.`, context);
  const text = `<file path=${JSON.stringify(mention.path)}>\n${textOf(result).replace(/\n$/, "")}\n</file>`;
  return [{ type: "text", text }, ...images];
}

const warn = (text: string, { show }: Context): void => show({ type: "notice", level: "warning", text });
