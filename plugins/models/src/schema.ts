import { type Static, Type } from "@pie/kernel";

const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export const thinkingLevel = (description?: string) =>
  Type.Union(
    LEVELS.map((level) => Type.Literal(level)),
    { description },
  );

const Price = Type.Number({ minimum: 0 });
const prices = { input: Price, output: Price, cacheRead: Price, cacheWrite: Price };
const Tier = Type.Object({ inputTokensAbove: Type.Number(), ...prices });
const Cost = Type.Object({ ...prices, tiers: Type.Optional(Type.Array(Tier)) });
const Headers = Type.Record(Type.String(), Type.String({ pattern: "^[ -~]*$" }));
const Compat = Type.Record(Type.String(), Type.Unknown());

export const ModelEntry = Type.Object({
  id: Type.String({ minLength: 1 }),
  name: Type.Optional(Type.String()),
  displayName: Type.Optional(Type.String()),
  reasoning: Type.Optional(Type.Boolean()),
  input: Type.Array(Type.Union([Type.Literal("text"), Type.Literal("image")]), { default: ["text"] }),
  contextWindow: Type.Integer({ minimum: 1 }),
  maxTokens: Type.Integer({ minimum: 1 }),
  cost: Type.Optional(Cost),
  headers: Type.Optional(Headers),
  compat: Type.Optional(Compat),
  cacheCapability: Type.Optional(Type.Unknown()),
  webSearch: Type.Optional(Type.Unknown()),
  fileCapabilities: Type.Optional(Type.Unknown()),
});

const Profile = Type.Object({
  api: Type.String(),
  baseUrl: Type.String(),
  apiKey: Type.Optional(Type.String()),
  apiKeyEnv: Type.Optional(Type.String()),
  headers: Type.Optional(Headers),
  compat: Type.Optional(Compat),
  models: Type.Array(ModelEntry, { minItems: 1 }),
});

const Override = Type.Object({
  ...Type.Partial(Type.Omit(ModelEntry, ["id", "input", "cost"])).properties,
  input: Type.Optional(Type.Array(ModelEntry.properties.input.items)),
  cost: Type.Optional(Type.Partial(Cost)),
});

export const ModelsFile = Type.Object({
  modelOverrides: Type.Record(Type.String(), Override, { default: {} }),
  remoteCatalogs: Type.Optional(Type.Array(Type.Unknown())),
  $schema: Type.Optional(Type.String()),
  profiles: Type.Record(Type.String(), Profile, { default: {} }),
  defaults: Type.Object(
    {
      provider: Type.Optional(Type.String()),
      modelId: Type.Optional(Type.String()),
      thinking: Type.Optional(thinkingLevel()),
    },
    { default: {} },
  ),
});

export type Profile = Static<typeof Profile>;
export type ModelsFile = Static<typeof ModelsFile>;
