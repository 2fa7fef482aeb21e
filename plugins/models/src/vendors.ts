import type { Pie } from "@pie/kernel";
import type { Profile } from "./schema.ts";

type Entry = Profile["models"][number];
/** US dollars for a million tokens: input, output, cache read, cache write. */
type Prices = [number, number, number, number];

const priced = ([input, output, cacheRead, cacheWrite]: Prices) => ({ input, output, cacheRead, cacheWrite });
const COMMON = { reasoning: true, input: ["text", "image"], maxTokens: 128_000 } satisfies Partial<Entry>;

const claude = (id: string, prices: Prices, above100k?: Prices): Entry => ({
  ...COMMON,
  id,
  contextWindow: 1_000_000,
  cost: { ...priced(prices), ...(above100k && { tiers: [{ inputTokensAbove: 100_000, ...priced(above100k) }] }) },
});

// Over Chat Completions these models take tools only with reasoning off.
const gpt = (id: string, prices: Prices): Entry => ({
  ...COMMON,
  id,
  contextWindow: 272_000,
  cost: priced(prices),
  compat: { reasoningEffort: "none" },
});

/** Profiles that need only a key in the environment. The first model of each is its default. */
export function vendorProfiles(env: Pie["env"]): Record<string, Profile> {
  const account = Object.entries({ "OpenAI-Organization": env.OPENAI_ORG_ID, "OpenAI-Project": env.OPENAI_PROJECT_ID });
  return {
    anthropic: {
      api: "anthropic-messages",
      // Whoever sets a vendor's base URL means that vendor's key for it.
      baseUrl: env.ANTHROPIC_BASE_URL || "https://api.anthropic.com",
      apiKeyEnv: "ANTHROPIC_API_KEY",
      models: [
        claude("claude-opus-5-6", [4, 20, 0.2, 5]),
        claude("claude-sonnet-5-6", [2, 10, 0.1, 2.5]),
        claude("claude-fable-5-2", [8, 40, 0.2, 10]),
        claude("claude-haiku-5-5", [0.1, 0.5, 0.01, 0.125], [0.5, 2.5, 0.05, 0.625]),
      ],
    },
    openai: {
      api: "openai-completions",
      baseUrl: env.OPENAI_BASE_URL || "https://api.openai.com/v1",
      apiKeyEnv: "OPENAI_API_KEY",
      headers: Object.fromEntries(account.flatMap(([header, value]) => (value ? [[header, value]] : []))),
      models: [
        gpt("gpt-5.6-sol", [4, 20, 0.4, 5]),
        gpt("gpt-5.6-terra", [2, 12, 0.2, 2.5]),
        gpt("gpt-5.6-luna", [0.2, 1.2, 0.02, 0.25]),
      ],
    },
  };
}

/** Where other vendors' keys are usually kept. Commands must not see them either. */
export const OTHER_KEY_VARIABLES = [
  "ANTHROPIC_AUTH_TOKEN",
  "AWS_BEARER_TOKEN_BEDROCK",
  "AZURE_OPENAI_API_KEY",
  "BIGMODEL_API_KEY",
  "CEREBRAS_API_KEY",
  "DEEPSEEK_API_KEY",
  "GEMINI_API_KEY",
  "GROQ_API_KEY",
  "KIMI_API_KEY",
  "MISTRAL_API_KEY",
  "OPENAI_ADMIN_KEY",
  "OPENROUTER_API_KEY",
  "XAI_API_KEY",
];
