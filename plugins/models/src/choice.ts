import {
  type AssistantMessage,
  type Conversation,
  type Entry,
  type Message,
  type Model,
  type Pie,
  PieError,
  type Thinking,
  Type,
} from "@pie/kernel";
import { type Catalog, isWebAddress } from "./catalog.ts";
import { thinkingLevel } from "./schema.ts";

declare module "@pie/kernel" {
  interface Entries {
    model: { provider: string; id: string; thinking?: Thinking };
  }
}

export const Flags = Type.Object({
  model: Type.Optional(Type.String({ short: "m", description: "The model, as provider/id." })),
  thinking: Type.Optional(thinkingLevel("How much the model thinks.")),
});

/** Gives a conversation that has none its model: that of the flags, else the one it had, else the default. */
export function chooseModel(conversation: Conversation, catalog: Catalog, pie: Pie): Model {
  const flags = pie.flags(Flags);
  conversation.thinking ??=
    flags.thinking ?? conversation.log.last("model")?.thinking ?? catalog.file.defaults.thinking;
  if (conversation.model) return conversation.model;
  const had = lastModel(conversation);
  const again = catalog.models.find(({ provider, id }) => provider === had?.provider && id === had.id);
  // Quietly taking the default would send a conversation to a vendor that the user never chose for it.
  const model = flags.model ? catalog.find(flags.model) : had ? again : catalog.default();
  if (!model && had) {
    const message = `This conversation's model, ${had.provider}/${had.id}, is no longer set up.`;
    throw new PieError("model_not_found", message, { hint: "Choose one with --model." });
  }
  if (!model) {
    const hint = "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or run `pie models init` and describe any other server.";
    throw new PieError("no_model", "No model is set up.", { hint });
  }
  return (conversation.model = usable(model, catalog));
}

/** Replies name their model too, which saves a conversation whose `model` entry was damaged. */
function lastModel({ log }: Conversation): Pick<Model, "provider" | "id"> | undefined {
  const isReply = ({ kind, data }: Entry): boolean => kind === "message" && (data as Message).role === "assistant";
  const entry = log.branch.findLast((logged) => logged.kind === "model" || isReply(logged));
  if (!entry || !isReply(entry)) return log.last("model");
  const { provider, model } = entry.data as AssistantMessage;
  return { provider, id: model };
}

export function usable(model: Model, catalog: Catalog): Model {
  const variable = catalog.missingVariable(model.provider);
  if (variable) throw new PieError("no_key", `${model.provider} has no key.`, { hint: `Set ${variable}.` });
  if (!isWebAddress(model.baseUrl)) {
    throw new PieError("invalid_models", `${model.provider.toUpperCase()}_BASE_URL must be an http or https URL.`);
  }
  return model;
}

/** Logs the model if it has changed, so that a resumed conversation keeps it. */
export function rememberModel({ log, thinking }: Conversation, { provider, id }: Model): void {
  const had = log.last("model");
  if (had?.provider !== provider || had.id !== id || had.thinking !== thinking)
    log.append("model", { provider, id, thinking });
}
