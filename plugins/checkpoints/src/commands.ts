import { type Command, command, type Pie, PieError, type Plugin, Type } from "@pie/kernel";
import type { Reading } from "@pie/sessions";
import type { Choices, Restorer } from "./restorer.ts";

const CHOICES = {
  "dry-run": Type.Optional(Type.Boolean({ description: "List what would change, and change nothing." })),
  yes: Type.Optional(Type.Boolean({ description: "Do not ask first." })),
  force: Type.Optional(Type.Boolean({ description: "Overwrite files that conflict. This too can be taken back." })),
  skip: Type.Optional(Type.Boolean({ description: "Keep files that conflict as they are, and move on." })),
};
const SESSION = {
  "session-id": Type.Optional(
    Type.String({ description: "The conversation; by default the one with the latest change here." }),
  ),
};
const USAGE = "[--session-id ID]";
const DESCRIPTIONS = {
  undo: "Take back what the last run did to the files.",
  redo: "Take back the last undo.",
  diff: "Show what the last run did to the files.",
};

export const restorer = async (...given: ConstructorParameters<typeof Restorer>): Promise<Restorer> =>
  new (await import("./restorer.ts")).Restorer(...given);

async function chosen(pie: Pie, action: "undo" | "redo", [word]: string[], id?: string): Promise<Reading> {
  if (word !== undefined)
    throw new PieError("usage", `This does not take "${word}".`, { hint: "Name a conversation with --session-id." });
  return (await import("./restorer.ts")).choose(pie, action, id);
}

const reversing = (action: "undo" | "redo"): Command =>
  command({
    description: DESCRIPTIONS[action],
    usage: USAGE,
    flags: Type.Object({ ...SESSION, ...CHOICES }),
    async run({ words, flags }, pie) {
      const { path } = await chosen(pie, action, words, flags["session-id"]);
      const session = await (await pie.service("sessions")).open({ path, existing: true });
      try {
        return await (await restorer(pie)).reverse(action, session.conversation, flags);
      } finally {
        session.close();
      }
    },
  });

export const commands: Plugin["commands"] = {
  undo: reversing("undo"),
  redo: reversing("redo"),
  diff: command({
    description: DESCRIPTIONS.diff,
    usage: USAGE,
    flags: Type.Object(SESSION),
    async run({ words, flags }, pie) {
      const { log } = await chosen(pie, "undo", words, flags["session-id"]);
      const { files, gaps, views } = (await restorer(pie)).diff(log);
      for (const view of views) if (view.type === "notice") pie.show(view);
      const text = files.map(({ path, patch }) => `${path}\n${patch}`).join("\n");
      return { data: { sessionId: log.id, files, gaps }, view: { type: "text", text: text.trimEnd() } };
    },
  }),
};

function choicesIn(text: string): Choices {
  const names = text.split(/\s+/).flatMap((word) => word.replace(/^--/, "") || []);
  const unknown = names.find((name) => !Object.hasOwn(CHOICES, name));
  if (unknown) throw new PieError("usage", `"${unknown}" is none of --${Object.keys(CHOICES).join(", --")}.`);
  return Object.fromEntries(names.map((name) => [name, true]));
}

const slashReversing = (action: "undo" | "redo"): NonNullable<Plugin["slash"]>[string] => ({
  description: DESCRIPTIONS[action],
  async run(text, context) {
    const { view, failure } = await (await restorer(context)).reverse(action, context.conversation, choicesIn(text));
    if (!failure) return view;
    if (view) context.show(view);
    throw failure;
  },
});

export const slash: Plugin["slash"] = {
  undo: slashReversing("undo"),
  redo: slashReversing("redo"),
  diff: {
    description: DESCRIPTIONS.diff,
    async run(_text, context) {
      const { views } = (await restorer(context)).diff(context.conversation.log);
      for (const view of views.slice(0, -1)) context.show(view);
      return views.at(-1);
    },
  },
};
