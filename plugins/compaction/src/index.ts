import {
  type Context,
  definePlugin,
  type Hooks,
  type Message,
  type Offer,
  type PieError,
  type View,
} from "@pie/kernel";
import type {} from "@pie/models";
import { FIXED_SHARE, isHugeImage, limitOf, RESULT_SHARE, Settings, sizeOf, tokensInOffer, tokensOf } from "./gauge.ts";

export type * from "./entries.ts";

type Outcome = Hooks["result"][0];

// This file and the gauge load on every run. All else waits until the window fills.
const compact = {
  description: "Summarise the conversation to free the context window: /compact [focus]",
  run: async (focus: string, context: Context): Promise<View> => (await import("./triggers.ts")).byHand(focus, context),
};

export default definePlugin({
  settings: Settings,
  slash: {
    compact,
    "sessions/compact": compact,
    context: {
      description: "Show what fills the context window, and what the conversation has cost.",
      run: async (_text, context) => (await import("./breakdown.ts")).breakdown(context),
    },
  },
  hooks: {
    // Last, so that a plugin with a cheaper remedy goes first.
    context: { order: 1000, slow: true, run: watchWindow },
    request: { order: 2000, run: checkOffer },
    // After retry, which answers a body of too many bytes by dropping images.
    failure: { order: 200, run: answerOverflow },
    // Before retry, which holds on to recent results.
    result: { order: 50, run: capResult },
  },
});

function watchWindow(given: readonly Message[], context: Context): Promise<void> | undefined {
  const { conversation, settings } = context;
  const window = conversation.model?.contextWindow;
  if (!window || !settings(Settings).auto || sizeOf(conversation).tokens <= limitOf(window, context)) return undefined;
  return import("./triggers.ts").then(({ whenFull }) => whenFull(given, context));
}

/** Refuses before the offer is logged, so that the conversation goes on once the cause is mended. */
function checkOffer(offer: Offer, { conversation, settings }: Context): Promise<never> | undefined {
  const { model, offer: standing } = conversation;
  if (standing || !model || tokensInOffer(offer) <= model.contextWindow * FIXED_SHARE || !settings(Settings).auto)
    return undefined;
  return import("./triggers.ts").then(({ promptTooLarge }) => Promise.reject<never>(promptTooLarge(offer)));
}

async function answerOverflow({ error }: { error: PieError }, context: Context): Promise<"retry" | undefined> {
  const wanted = /^(overflow|too_large)$/.test(error.code) && context.settings(Settings).auto;
  return wanted && !context.conversation.aside ? (await import("./triggers.ts")).onOverflow(error, context) : undefined;
}

function capResult({ call, result }: Outcome, context: Context): Promise<Outcome> | undefined {
  const most = (context.conversation.model?.contextWindow ?? 128_000) * RESULT_SHARE;
  if (tokensOf(result) <= most && !result.content.some(isHugeImage)) return undefined;
  return import("./cut.ts").then(async ({ cutMessage }) => {
    // Keys are hidden first, since half of one would not be recognised.
    const credentials = await context.optional("credentials");
    const content = result.content.map((part) =>
      part.type === "text" && credentials ? { ...part, text: credentials.redact(part.text) } : part,
    );
    return { call, result: cutMessage({ ...result, content }, most) };
  });
}
