import { type Context, type Conversation, type Hooks, PieError, type RunResult } from "@pie/kernel";

const WARN_AT = 3;
const STOP_AT = 5;
const LONGEST_CYCLE = 4;

type Outcome = Hooks["result"][0];
type Trail = { run: Promise<RunResult>; steps: string[] };

const trails = new WeakMap<Conversation, Trail>();

/** Tells a model that makes the same calls with the same results over and over, and stops it if it goes on. */
export function noticeRepeats({ call, result }: Outcome, { conversation }: Context): Outcome | undefined {
  const run = conversation.running;
  if (!run) return undefined;
  const known = trails.get(conversation);
  const earlier = known?.run === run ? known.steps.slice(1 - STOP_AT * LONGEST_CYCLE) : [];
  const steps = [...earlier, JSON.stringify([call.name, call.args, result.content])];
  trails.set(conversation, { run, steps });

  const times = repeatsAtEnd(steps);
  if (times < WARN_AT) return undefined;
  if (times >= STOP_AT) {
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
