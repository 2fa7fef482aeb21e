import { existsSync, lstatSync } from "node:fs";
import { dirname, sep } from "node:path";
import { messageOf, PieError } from "../errors.ts";
import { isObject } from "../schema.ts";
import { readJson } from "./text.ts";

/** The settings of the files that exist, with their `$import`s. A later file wins, key by key. */
export async function loadSettings(files: string[]): Promise<Record<string, unknown>> {
  const present = files.filter((file) => existsSync(dirname(file) + sep) && lstatSync(file, { throwIfNoEntry: false }));
  if (present.length === 0) return {};
  // cosmiconfig's entry point would run .config/config.js from the working directory. Its Explorer alone does not.
  const { Explorer } = await import("cosmiconfig/dist/Explorer.js");
  const { mergeAll } = await import("cosmiconfig/dist/merge.js");
  const explorer = new Explorer({ searchPlaces: [], loaders: { default: readObject }, transform: (found) => found });
  const layers: unknown[] = [];
  for (const file of present) {
    const found = await explorer.load(file).catch((cause: unknown) => {
      throw cause instanceof PieError ? cause : new PieError("invalid_settings", `${file}: ${messageOf(cause)}`);
    });
    layers.push(found?.config ?? {});
  }
  return mergeAll(layers, { mergeArrays: false });
}

function readObject(path: string): object {
  const settings = readJson(path) ?? {};
  if (isObject(settings)) return settings;
  throw new PieError("invalid_settings", `${path} must hold a JSON object.`);
}
