import { type Command, type Plugin, Type } from "@pie/kernel";

const flag = (description: string) => Type.Optional(Type.Boolean({ description }));
const text = (description: string) => Type.Optional(Type.String({ description }));

const paged = {
  limit: Type.Optional(Type.Integer({ minimum: 1, description: "Rows to a page." })),
  cursor: text("Go on from where the last page ended."),
  fields: text("The fields of each row, with commas between."),
  full: flag("Every field, with nothing cut."),
};
const everywhere = flag("Those of every folder.");
const everyBranch = flag("Every branch, not only the present one.");

/** Each is both `pie sessions NAME` and `/sessions/NAME`. The slash command takes no leading <id>: it acts on its own. */
export const OPERATIONS = {
  list: { description: "List this folder's conversations.", flags: Type.Object({ ...paged, all: everywhere }) },
  search: {
    description: "Find the conversations in which one message has all the words.",
    usage: "<words...>",
    flags: Type.Object({ ...paged, all: everywhere, in: text("List each such message of this conversation.") }),
  },
  read: {
    description: "Print a conversation's messages.",
    usage: "<id>",
    flags: Type.Object({ ...paged, all: everyBranch }),
  },
  info: { description: "Show a conversation's name, file, size and cost.", usage: "<id>" },
  tree: { description: "Show a conversation's branches.", usage: "<id>" },
  rename: { description: "Name a conversation.", usage: "<id> <name...>" },
  label: { description: "Label an entry, to rewind or fork to it later.", usage: "<id> <label> [entry]" },
  rewind: {
    description: "Go back to an entry, and keep what came after it as a branch.",
    usage: "<id> [entry]",
    flags: Type.Object({
      files: flag("Restore the files too, without asking."),
      "no-files": flag("Leave the files, without asking."),
      force: flag("Restore the files, and overwrite those that conflict."),
      skip: flag("Restore the files, but keep those that conflict."),
      summary: flag("Tell the model what was learnt on the branch left behind."),
    }),
  },
  fork: { description: "Copy a conversation, up to the present or an entry.", usage: "<id> [entry]" },
  export: {
    description: "Write a conversation as Markdown, or as one HTML page.",
    usage: "<id> [file]",
    flags: Type.Object({
      format: Type.Optional(
        Type.Union([Type.Literal("markdown"), Type.Literal("html")], {
          description: "If not as the file's name says.",
        }),
      ),
      all: flag("Every branch in Markdown too."),
      force: flag("Replace the file if it exists."),
    }),
  },
  delete: { description: "Delete conversations for good.", usage: "<ids...>" },
} satisfies Record<string, Omit<Command, "run">>;

export type OperationName = keyof typeof OPERATIONS;

const code = () => import("./on-demand.ts");

export const commands: Record<string, Command> = {};
export const slash: NonNullable<Plugin["slash"]> = {
  "sessions/new": {
    description: "Start a new conversation.",
    run: async (name, context) => (await code()).startNew(name, context),
  },
  "sessions/resume": {
    description: "Go on with another conversation.",
    run: async (id, context) => (await code()).resume(id, context),
  },
};

for (const name of Object.keys(OPERATIONS) as OperationName[]) {
  commands[`sessions ${name}`] = {
    ...OPERATIONS[name],
    run: async (input, pie) => (await code()).runCommand(name, input, pie),
  };
  slash[`sessions/${name}`] = {
    description: OPERATIONS[name].description,
    run: async (line, context) => (await code()).runSlash(name, line, context),
  };
}
