import { callsOf, type Message, type UserMessage } from "@pie/kernel";
import { cutMessage, cutMessages, sum } from "./cut.ts";
import { tokensOf } from "./gauge.ts";

/** A message that is cut to less than this says nothing. */
const LEAST_TOKENS = 50;

export interface Split {
  /** What the summary stands for. */
  older: Message[];
  /** The current request and the recent steps, in their order. */
  kept: Message[];
  /** Whether something that the user wrote is kept only in part. */
  requestCut: boolean;
}

export const isTyped = (message: Message): message is UserMessage => message.role === "user" && !message.from;

/** Every reset drops thinking, so it takes no room. */
const withoutThinking = (message: Message): Message =>
  message.role === "assistant"
    ? { ...message, content: message.content.filter((part) => part.type !== "thinking") }
    : message;

export const keptTokens = (message: Message): number => tokensOf(withoutThinking(message));

/** What the user has written since the model last finished a task: the request, and all steering of it. */
export function currentRequest(messages: readonly Message[]): UserMessage[] {
  const request: UserMessage[] = [];
  let beforeTyped = false;
  for (const message of messages.toReversed()) {
    if (isTyped(message)) {
      request.push(message);
      beforeTyped = true;
    } else if (message.role === "assistant") {
      if (beforeTyped && message.stop === "end" && callsOf(message).length === 0) break;
      beforeTyped = false;
    }
  }
  return request.reverse();
}

/** Decides what stays. The budgets are in tokens; `lastStep` is for the step that the model has yet to see. */
export function split(history: readonly Message[], budget: Record<"request" | "recent" | "lastStep", number>): Split {
  // The next system prompt holds every section.
  const messages = history.filter((message) => message.role !== "user" || !message.sections);
  const request = currentRequest(messages);
  const kept = new Map<Message, Message>(keepRequest(request, budget.request));
  const requestCut = request.some((message) => kept.get(message) !== message);

  const inRequest = new Set<Message>(request);
  const steps = stepsOf(messages.filter((message) => !inRequest.has(message) && !isSummary(message)));
  let used = 0;
  let replied = false;
  for (const step of steps.toReversed()) {
    const fitted: Message[] = replied ? step : fitStep(step, budget.lastStep - used);
    used += sum(fitted.map(keptTokens));
    if (used > (replied ? budget.recent : budget.lastStep)) break;
    for (const [index, message] of step.entries()) kept.set(message, fitted[index] ?? message);
    replied ||= step[0]?.role === "assistant";
  }
  return {
    older: messages.filter((message) => !kept.has(message)),
    kept: messages.flatMap((message) => kept.get(message) ?? []),
    requestCut,
  };
}

export const isSummary = (message: Message): message is UserMessage =>
  message.role === "user" && message.from === "compaction";

/** Each message with what is kept of it. Of very many, the first and the latest stay. */
function keepRequest(request: UserMessage[], tokens: number): [Message, Message][] {
  const most = Math.max(2, Math.floor(tokens / LEAST_TOKENS));
  const crowded = request.length > most && sum(request.map(tokensOf)) > tokens;
  const chosen = crowded ? request.toSpliced(1, request.length - most) : request;
  const cut = cutMessages(chosen, tokens);
  return chosen.map((message, index) => [message, cut[index] ?? message]);
}

/** A reply with the results of its calls is one step, and is never parted. */
function stepsOf(messages: Message[]): Message[][] {
  const steps: Message[][] = [];
  for (const message of messages) {
    if (message.role === "tool") steps.at(-1)?.push(message);
    else steps.push([message]);
  }
  return steps;
}

/** Still too large if the calls themselves are; the step then goes into the summary. */
function fitStep(step: Message[], tokens: number): Message[] {
  const [first, ...results] = step;
  if (!first || sum(step.map(keptTokens)) <= tokens) return step;
  const most = results.length > 0 ? tokens / 2 : tokens;
  const head = keptTokens(first) > most ? cutMessage(withoutThinking(first), most) : first;
  return [head, ...cutMessages(results, tokens - keptTokens(head))];
}
