import { type Conversation, type Entries, PieError, Type, tool } from "@pie/kernel";
import type {} from "./state.ts";

/** Drafts are entries of the log: they touch no file, and follow a resume or fork. */
export const scratch = tool({
  description: "Write, read or list drafts, in plan mode. They last as long as the conversation.",
  input: Type.Object({
    action: Type.Unsafe<"write" | "read" | "list">({ type: "string", enum: ["write", "read", "list"] }),
    name: Type.Optional(Type.String({ minLength: 1, maxLength: 200 })),
    content: Type.Optional(Type.String({ maxLength: 100_000 })),
  }),
  effects: [],

  run({ action, name, content }, { conversation }) {
    const drafts = draftsOf(conversation);
    const listing = drafts.size > 0 ? `Drafts: ${[...drafts.keys()].join(", ")}` : "There are no drafts.";
    if (action === "list") return listing;
    if (name === undefined) throw new PieError("invalid", `To ${action} a draft, give its name.`);
    if (action === "read") {
      if (!drafts.has(name)) throw new PieError("no_draft", `There is no draft ${name}. ${listing}`);
      return drafts.get(name) || "(empty)";
    }
    if (content === undefined) throw new PieError("invalid", "To write a draft, give its content.");
    conversation.log.append("plan_draft", { name, content });
    return `Saved the draft ${name}.`;
  },
});

function draftsOf({ log }: Conversation): Map<string, string> {
  const drafts = log.branch
    .filter(({ kind }) => kind === "plan_draft")
    .map(({ data }) => data as Entries["plan_draft"]);
  return new Map(drafts.map(({ name, content }) => [name, content]));
}
