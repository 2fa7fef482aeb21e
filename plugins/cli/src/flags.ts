import { Type } from "@pie/kernel";

const flag = (description: string, short?: string) => Type.Optional(Type.Boolean({ description, short }));

/** Flags that every command line takes. They are read before any plugin is. */
export const CommonFlags = Type.Object({
  extension: Type.Optional(
    Type.Array(Type.String(), {
      short: "e",
      description: "Load a plugin's file, folder or npm:name; may be repeated.",
    }),
  ),
  "extension-path": Type.Optional(
    Type.Array(Type.String(), { description: "Load each plugin in a folder; may be repeated." }),
  ),
  "no-builtin-extensions": flag("Of the plugins that come with pie, load only those that it needs to reach a model."),
  "no-extensions": flag("Load only the plugins that come with pie, and those named here."),
  trust: flag("Trust this project's .pie folder, for this run."),
  json: flag("Print the outcome as one line of JSON."),
  help: flag("Show this help.", "h"),
  version: flag("Show the version.", "v"),
});

export const RunFlags = Type.Object({
  mode: Type.Optional(Type.String({ description: "The front end: text, json or rpc." })),
});
