import { type Context, type Conversation, PieError, type View } from "@pie/kernel";
import { choose, find } from "../find.ts";
import { idOf } from "../folder.ts";
import { type Held, type Holder, inUse } from "../holding.ts";
import { checkNote } from "../notes.ts";
import { demandIdle, type Seat, seats } from "../seat.ts";
import { said } from "./operation.ts";

function seatOf(conversation: Conversation): Seat {
  const seat = seats.get(conversation);
  if (seat) return seat;
  throw new PieError("cannot_switch", "This conversation was not opened through the sessions plugin.");
}

/** What was chosen with /model and /thinking stays chosen. */
export function switchKeepingModel(left: Conversation, open: (holder: Holder) => Held): Conversation {
  return seatOf(left).switchTo((holder) => {
    const held = open(holder);
    Object.assign(held.conversation, { model: left.model, thinking: left.thinking });
    return held;
  });
}

const unquoted = (text: string): string => text.replace(/^(["'])(.*)\1$/s, "$2");

export function startNew(text: string, { conversation }: Context): View {
  const name = checkNote("name", unquoted(text));
  const { log } = switchKeepingModel(conversation, (holder) => holder.start());
  if (name) log.append("name", { name });
  return said(`Now in ${log.id}, a new conversation.`);
}

export async function resume(text: string, context: Context): Promise<View> {
  const { conversation, signal } = context;
  const seat = seatOf(conversation);
  demandIdle(conversation);
  const path = text ? await find(context, unquoted(text)) : await choose(context, signal, conversation.log.id);
  if (path === seat.held.path) return said(`Already in ${idOf(path)}.`);
  seat.switchTo((holder) => {
    const held = holder.take(path);
    if (!held) throw inUse(path, `pie sessions fork ${idOf(path)} makes a copy. `);
    return held;
  });
  return said(`Now in ${idOf(path)}.`);
}
