import { type Context, type Model, PieError } from "@pie/kernel";
import type {} from "@pie/models";

/** A conversation that was just opened has no model until its first prompt. */
export async function modelOf({ conversation, optional }: Context): Promise<Model> {
  const model = conversation.model ?? (await optional("models"))?.choose(conversation);
  if (!model) throw new PieError("no_model", "This conversation has no model.");
  return model;
}
