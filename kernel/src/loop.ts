import { runCalls } from "./calls.ts";
import type { Conversation } from "./conversation.ts";
import { PieError } from "./errors.ts";
import type { History } from "./history.ts";
import type { HookRunner, Scope } from "./hooks.ts";
import type { Event } from "./host.ts";
import { type AssistantMessage, callsOf, type Message, type UserMessage } from "./messages.ts";
import { respond } from "./reply.ts";
import type { PluginTable } from "./table.ts";

/** What the steps of the loop work with. */
export interface Run {
  conversation: Conversation;
  history: History;
  plugins: PluginTable;
  hooks: HookRunner;
  scope: Scope;
  emit: (event: Event) => void;
  /** Logs a message and announces it. */
  record: (message: Message) => void;
  /** Messages for the coming turn. Each leaves only once it is in the log, so that an abort loses none. */
  incoming: UserMessage[];
  reply?: AssistantMessage;
}

export async function runLoop(run: Run): Promise<void> {
  const { conversation, hooks, incoming, scope } = run;
  for (let unfinished = true, pauses = 0; unfinished || incoming.length > 0; ) {
    const reply = await turn(run);
    scope.signal.throwIfAborted();
    pauses = reply.stop === "pause" ? pauses + 1 : 0;
    if (pauses > 20) throw new PieError("repeating", "The server paused the reply 20 times in a row.");
    unfinished = pauses > 0 || callsOf(reply).length > 0;
    if (!unfinished && conversation.queues.steer.length === 0) {
      const more = await hooks.consult("settle", reply, scope);
      if (more) incoming.push(more);
    }
    incoming.push(...take(conversation, "steer"));
    if (!unfinished && incoming.length === 0) incoming.push(...take(conversation, "followUp"));
  }
}

async function turn(run: Run): Promise<AssistantMessage> {
  run.emit({ type: "turn_start" });
  try {
    for (let message = run.incoming[0]; message; message = run.incoming[0]) {
      run.record(await run.hooks.refine("input", message, run.scope));
      run.incoming.shift();
    }
    run.reply = await respond(run);
    await runCalls(run, callsOf(run.reply));
    return run.reply;
  } finally {
    run.emit({ type: "turn_end" });
  }
}

export const take = ({ queues, queueModes }: Conversation, queue: "steer" | "followUp"): UserMessage[] =>
  queues[queue].splice(0, queueModes[queue] === "all" ? Number.POSITIVE_INFINITY : 1);
