import { type Context, type Conversation, type Hooks, PieError, type RunResult } from "@pie/kernel";

const HASTY = { warnAt: 3, stopAt: 5 };
/** Calls that take a second or more may be polling for something that takes a while. */
const PATIENT = { warnAt: 10, stopAt: 30 };
const LONGEST_CYCLE = 4;

type Outcome = Hooks["result"][0];
type Trail = { run: Promise<RunResult>; steps: string[]; sinceSlow: number };

const trails = new WeakMap<Conversation, Trail>();
const lastCallAt = new WeakMap<Conversation, number>();

export const noteStart = (_call: unknown, { conversation }: Context): void =>
  void lastCallAt.set(conversation, Date.now());

/** Tells a model that makes the same calls with the same results over and over, and stops it if it goes on. */
export function noticeRepeats({ call, result }: Outcome, { conversation }: Context): Outcome | undefined {
  const run = conversation.running;
  if (!run) return undefined;
  const known = trails.get(conversation);
  const trail = known?.run === run ? known : { run, steps: [], sinceSlow: Number.POSITIVE_INFINITY };
  trails.set(conversation, trail);
  trail.steps = [
    ...trail.steps.slice(1 - PATIENT.stopAt * LONGEST_CYCLE),
    JSON.stringify([call.name, call.args, result.content]),
  ];
  trail.sinceSlow = Date.now() - (lastCallAt.get(conversation) ?? 0) >= 1000 ? 0 : trail.sinceSlow + 1;

  const { warnAt, stopAt } = trail.sinceSlow < LONGEST_CYCLE ? PATIENT : HASTY;
  const times = repeatsAtEnd(trail.steps);
  if (times < warnAt) return undefined;
  if (times >= stopAt) {
    const message = `The model repeated the same ${call.name} call, with the same result, ${times} times.`;
    conversation.abort(new PieError("repeating", message, { hint: "Give it more to go on, or try another model." }));
  }
  const text = `You have made this call ${times} times with the same result. Try something else, or say what blocks you.`;
  return { call, result: { ...result, content: [...result.content, { type: "text", text }] } };
}

/** How often the last step, or the last short cycle of steps, has come in a row. */
function repeatsAtEnd(steps: string[]): number {
  let most = 1;
  for (let cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
    let matched = 0;
    while (matched + cycle < steps.length && steps.at(-1 - matched) === steps.at(-1 - matched - cycle)) matched++;
    most = Math.max(most, Math.floor(matched / cycle) + 1);
  }
  return most;
}
