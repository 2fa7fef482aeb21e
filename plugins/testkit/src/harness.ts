import {
  type Conversation,
  createKernel,
  type Event,
  type Input,
  inline,
  type Kernel,
  type Model,
  type ModelRequest,
  PieError,
  type Plugin,
  type Question,
  type RunResult,
  type ToolMessage,
  textOf,
  type View,
} from "@pie/kernel";
import { type Files, type Scratch, scratch } from "./scratch.ts";
import { callsIn, deltas, type Step, toStep } from "./script.ts";

export interface HarnessOptions {
  /** By name, which is also the key of each one's settings. */
  plugins: Record<string, Plugin>;
  /** What the model says, in turn. An error is thrown as the provider's. */
  replies?: (string | Step | PieError)[];
  /** The user's answers, in turn. Past them, nobody can be asked. */
  answers?: unknown[];
  files?: Files;
  settings?: Record<string, unknown>;
  flags?: Record<string, unknown>;
  env?: Record<string, string>;
  model?: Partial<Model>;
}

export interface Harness extends Omit<Scratch, typeof Symbol.dispose>, AsyncDisposable {
  kernel: Kernel;
  conversation: Conversation;
  /** What is left of the script; push to add to it. */
  replies: (string | Step | PieError)[];
  requests: ModelRequest[];
  events: Event[];
  shown: View[];
  asked: Question[];
  prompt(input: Input): Promise<RunResult>;
  /** Runs one tool through the hooks, as if the model had called it. */
  call(name: string, args?: Record<string, unknown>): Promise<ToolMessage & { text: string }>;
}

const MODEL: Model = {
  provider: "test",
  id: "scripted",
  api: "scripted",
  baseUrl: "",
  input: ["text", "image"],
  contextWindow: 200_000,
  maxTokens: 8000,
};

/** A real kernel with the given plugins and a scripted model, in a scratch folder. Use it with `await using`. */
export async function harness(options: HarnessOptions): Promise<Harness> {
  const { [Symbol.dispose]: remove, ...place } = scratch(options.files);
  const [replies, answers] = [[...(options.replies ?? [])], [...(options.answers ?? [])]];
  const seen = { requests: [] as ModelRequest[], events: [] as Event[], shown: [] as View[], asked: [] as Question[] };
  const kernel = createKernel({
    ...place,
    env: { ...place.env, ...options.env },
    settings: options.settings,
    flags: options.flags,
    host: {
      async ask(question) {
        seen.asked.push(question);
        return answers.length > 0 ? { status: "answered", value: answers.shift() } : { status: "unavailable" };
      },
      show: (view) => void seen.shown.push(view),
      log() {},
    },
  });
  const plugins = { "scripted-model": scriptedModel(replies, seen.requests), ...options.plugins };
  await kernel.plugins.set(Object.entries(plugins).map(([name, plugin]) => inline(name, plugin)));
  const conversation = kernel.open({ model: { ...MODEL, ...options.model } });
  conversation.subscribe((event) => seen.events.push(event));
  return {
    ...place,
    ...seen,
    kernel,
    conversation,
    replies,
    prompt: (input) => conversation.prompt(input),
    call: (name, args = {}) => conversation.call(name, args).then((result) => ({ ...result, text: textOf(result) })),
    [Symbol.asyncDispose]: () => kernel.close().finally(remove),
  };
}

function scriptedModel(replies: Harness["replies"], requests: ModelRequest[]): Plugin {
  const scripted: NonNullable<Plugin["providers"]>[string] = async (request, reply) => {
    requests.push(JSON.parse(JSON.stringify(request)));
    const next = replies.shift() ?? new PieError("script_ended", "The script has no more replies.");
    if (next instanceof PieError) throw next;
    const step = toStep(next);
    const calls = callsIn(step, requests.length);
    for (const [text, head] of [
      [step.thinking, { type: "thinking" }] as const,
      [step.text, { type: "text" }] as const,
      ...calls.map(({ id, name, json }) => [json, { type: "toolCall", id, name }] as const),
    ]) {
      if (text === undefined) continue;
      const part = reply.open({ ...head, text: "" });
      for (const delta of deltas(text, step)) {
        reply.append(part, delta);
        // Gives an abort the chance to land between two deltas, as it can on a network.
        await new Promise((resolve) => setImmediate(resolve));
      }
    }
    return { stop: step.stop ?? "end" };
  };
  return { providers: { scripted } };
}
