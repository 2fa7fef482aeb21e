import { type Command, command, PieError, Type } from "@pie/kernel";
import { inOwner } from "./owner.ts";

const flag = (description: string, short?: string) => Type.Optional(Type.Boolean({ description, short }));
const local = flag("For this project, in .pie/packages.json.", "l");
const allowScripts = Type.Optional(
  Type.Array(Type.String(), { description: "Let this package run its install scripts; may be repeated." }),
);
const Scope = Type.Object({
  project: flag("In this project's settings."),
  user: flag("In your own settings; the default."),
});

// Each command's code is loaded when it runs, since this bundle is loaded at start-up once anything is installed.
export const commands: Record<string, Command> = {
  install: command({
    description: "Install plugins from npm:NAME, git, a tarball or a folder; with none, what the lockfiles name.",
    usage: "[source...]",
    flags: Type.Object({ local, "allow-scripts": allowScripts }),
    run: async ({ words, flags }, pie) => (await import("./install.ts")).installCommand(words, flags, pie),
  }),
  remove: command({
    description: "Remove plugins.",
    usage: "<name...>",
    flags: Type.Object({ local }),
    run: ({ words, flags }, pie) =>
      inOwner(pie, flags.local, async (owner) => (await import("./remove.ts")).remove(words, owner, pie)),
  }),
  update: command({
    description: "Update installed plugins, or with --self pie itself.",
    usage: "[name...]",
    flags: Type.Object({
      local,
      self: flag("Update pie, the way it was installed."),
      from: Type.Optional(Type.String({ description: "With --self: the tarball or git URL to take instead." })),
    }),
    async run({ words, flags }, pie) {
      if (flags.self) return (await import("./update-self.ts")).updateSelf(words, flags.from, pie);
      if (flags.from) throw new PieError("usage", "--from goes with --self.");
      return inOwner(pie, flags.local, async (owner) => (await import("./update.ts")).update(words, owner, pie));
    },
  }),
  list: command({
    description: "List the plugins in force, with the price of each.",
    run: async (_input, pie) => (await import("./list.ts")).list(pie),
  }),
  search: command({
    description: "Find plugins in pie's catalogue and on npm.",
    usage: "[word...]",
    flags: Type.Object({ offline: flag("Look only in the catalogue.") }),
    run: async ({ words, flags }, pie) => (await import("./search.ts")).search(words, flags, pie),
  }),
  info: command({
    description: "Show what a plugin adds and costs, without installing it.",
    usage: "<name>",
    run: async ({ words: [name = ""] }, pie) => (await import("./info.ts")).info(name, pie),
  }),
  "extensions list": command({
    description: "List every plugin that was found, with its source and state.",
    run: async (_input, pie) => (await import("./extensions.ts")).listExtensions(pie),
  }),
  "extensions enable": command({
    description: "Switch plugins on.",
    usage: "<name...>",
    flags: Scope,
    run: async ({ words, flags }, pie) => (await import("./extensions.ts")).toggle(words, true, flags, pie),
  }),
  "extensions disable": command({
    description: "Switch plugins off.",
    usage: "<name...>",
    flags: Scope,
    run: async ({ words, flags }, pie) => (await import("./extensions.ts")).toggle(words, false, flags, pie),
  }),
};
