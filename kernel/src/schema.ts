import { dereference, type Schema, validate } from "@cfworker/json-schema";
import type { Static, TSchema } from "@sinclair/typebox";
import { PieError } from "./errors.ts";

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const PASSED_ON = new Set(["properties", "items", "additionalProperties", "patternProperties", "allOf", "if", "$ref"]);

/**
 * A copy of the value that fits the JSON schema: defaults are filled in, and shapes that can only mean one thing are
 * mended. Anything else is an "invalid" error that names each place. No field is ever dropped.
 */
export function conform<S extends TSchema>(typed: S, value: unknown, name = ""): Static<S> {
  const schema = typed as Schema;
  const problems: string[] = [];
  const mended = mend(schema, value, name, problems);
  if (problems.length === 0) {
    const lookup = JSON.stringify(schema).includes('"$ref"') ? dereference(schema) : {};
    for (const { keyword, instanceLocation, error } of validate(mended, schema, "2019-09", lookup, false).errors) {
      const path = `${name}${decodeURI(instanceLocation.slice(1)).replaceAll("/", ".")}`.replace(/^\./, "");
      const reworded = error.replace(/^Instance type "(\w+)" is invalid/, "Got $1").replace(/^Instance does/, "Does");
      if (!PASSED_ON.has(keyword)) problems.push(path ? `${path}: ${reworded}` : reworded);
    }
  }
  if (problems.length > 0) throw new PieError("invalid", problems.slice(0, 5).join(" "));
  return mended;
}

function mend(schema: Schema, given: unknown, path: string, problems: string[]): unknown {
  const value = typeof given === "string" ? unquote(schema, given) : given;
  const choices: unknown[] | undefined = schema.enum ?? schema.anyOf?.map((option) => option.const);
  if (choices?.every((choice) => typeof choice === "string")) {
    const choice =
      choices.find((c) => c === value) ?? choices.find((c) => c.toLowerCase() === String(value).toLowerCase());
    if (choice === undefined) problems.push(`${path}: Must be one of ${choices.join(", ")}.`);
    return choice;
  }
  if (schema.type === "array" && value != null) {
    const items = isObject(schema.items) ? schema.items : {};
    return (Array.isArray(value) ? value : [value]).map((item, i) => mend(items, item, `${path}.${i}`, problems));
  }
  if (schema.type !== "object" || !isObject(value)) return value;

  const fields = (schema.properties ?? {}) as Record<string, Schema>;
  const names = Object.keys(fields);
  const others = Object.values(schema.patternProperties ?? {})[0] ?? schema.additionalProperties ?? names.length === 0;
  const entries: [string, unknown][] = [];
  for (const key of new Set([...Object.keys(value), ...names])) {
    const field = Object.hasOwn(fields, key) ? fields[key] : undefined;
    const at = path ? `${path}.${key}` : key;
    // Many models write null for a field that they mean to leave out.
    const absent = value[key] === undefined || (value[key] === null && field && !takesNull(field));
    const item: unknown = absent ? field?.default : value[key];
    if (item === undefined) continue;
    if (!field && !others) problems.push(`${at}: Unknown key; the known ones are ${names.join(", ")}.`);
    entries.push([key, mend(field ?? (isObject(others) ? others : {}), item, at, problems)]);
  }
  return Object.fromEntries(entries);
}

const takesNull = (schema: Schema): boolean =>
  /null/.test(JSON.stringify(schema.type ?? schema.anyOf ?? schema.enum ?? null));

/** Reads a number, boolean, list or object that was sent as a string. */
function unquote({ type }: Schema, text: string): unknown {
  if (typeof type !== "string" || type === "string") return text;
  try {
    const parsed: unknown = JSON.parse(text);
    return type !== "array" || typeof parsed === "object" ? parsed : text;
  } catch {
    return text;
  }
}
