import { existsSync } from "node:fs";
import { join } from "node:path";
import { conform, messageOf, PieError, type Static, type TSchema, Type } from "@pie/kernel";
import { loadSettings } from "@pie/kernel/node";

const Extensions = Type.Record(Type.String(), Type.Object({ enabled: Type.Optional(Type.Boolean()) }));
const Loading = Type.Object({ timeoutSeconds: Type.Number({ default: 10, exclusiveMinimum: 0, maximum: 3600 }) });

/** The sections that belong to no plugin. */
export const OWN_SECTIONS = ["$schema", "extensions", "loader"];

export interface Settings {
  values: Record<string, unknown>;
  extensions: Static<typeof Extensions>;
  loadSeconds: number;
  /** Throws if the section does not fit its schema. */
  check: (name: string, schema: TSchema) => unknown;
}

/** The settings of these .pie folders, merged. */
export async function readSettings(folders: string[]): Promise<Settings> {
  const files = folders.map((folder) => join(folder, "settings.json"));
  const values = await loadSettings(files);
  const check = <S extends TSchema>(name: string, schema: S): Static<S> => {
    try {
      return conform(schema, values[name] ?? {}, name);
    } catch (error) {
      throw new PieError(
        "invalid_settings",
        `${files.filter((file) => existsSync(file)).join(" or ")}: ${messageOf(error)}`,
      );
    }
  };
  return {
    values,
    check,
    extensions: check("extensions", Extensions),
    loadSeconds: check("loader", Loading).timeoutSeconds,
  };
}
