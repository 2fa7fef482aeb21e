import { conform, isObject, type Manifest, messageOf, type TSchema } from "@pie/kernel";
import { attempt } from "@pie/kernel/node";
import { error, type Finding, warning } from "./finding.ts";

type Schema = Record<string, unknown>;
type Place = [at: string, schema: Schema];

/** Where @pie/deferred cuts a tool's line, and how it finds the first sentence. */
const MAX_SUMMARY_CHARS = 100;
const SENTENCE_END = /(?<=[.!?])\s+(?=\p{Lu})|\s*\n/u;
const JSON_TYPES: unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];
const TABLES = ["properties", "patternProperties", "$defs", "definitions"];
const NESTED = ["items", "prefixItems", "additionalProperties", "not", "anyOf", "oneOf", "allOf"];

export function checkSchemas({ tools = {}, commands = {}, flags, settings }: Manifest): Finding[] {
  const roots: [string, unknown][] = [
    ...Object.entries(tools).map(([name, { input }]): Place => [`tools.${name}.input`, input]),
    ...Object.entries(commands).map(([name, command]): [string, unknown] => [`commands.${name}.flags`, command.flags]),
    ["flags", flags],
    ["settings", settings],
  ];
  return [
    ...Object.entries(tools).flatMap(([name, tool]) => checkTool(`tools.${name}`, tool)),
    ...roots.flatMap(([at, root]) => within(at, root).flatMap((place) => checkSchema(place, root))),
  ];
}

/** A schema and all those inside it. */
function within(at: string, schema: unknown): Place[] {
  if (Array.isArray(schema)) return schema.flatMap((item, index) => within(`${at}.${index}`, item));
  if (!isObject(schema)) return [];
  const named = TABLES.flatMap((key) => Object.entries(Object(schema[key])));
  const nested = NESTED.map((key): [string, unknown] => [key, schema[key]]);
  return [[at, schema], ...[...named, ...nested].flatMap(([name, inner]) => within(`${at}.${name}`, inner))];
}

function checkTool(
  at: string,
  { description, input, effects, direct }: NonNullable<Manifest["tools"]>[string],
): Finding[] {
  const found: Finding[] = [];
  const rejected = (what: string, hint: string): number =>
    found.push(error("rejected_schema", `${what}, which providers reject.`, hint));
  const [sentence = ""] = description.trim().split(SENTENCE_END, 1);
  if (!sentence) found.push(error("no_description", `${at} has an empty description.`));
  if (!direct && sentence.length > MAX_SUMMARY_CHARS) {
    const message = `${at}: its first sentence has ${sentence.length} characters; the model sees ${MAX_SUMMARY_CHARS}.`;
    found.push(error("long_summary", message, "Shorten it, and move the rest to a second sentence or to `guide`."));
  }
  if (!effects) {
    const message = `${at} declares no effects, so it is taken to do anything, and runs alone.`;
    found.push(warning("no_effects", message, "List its `effects`: read, write, exec or net, or [] for none."));
  }
  for (const key of ["anyOf", "oneOf", "allOf"].filter((key) => key in input))
    rejected(`${at}.input has ${key} at its top`, "Use one Type.Object, or Type.Composite to join several.");
  for (const name of Object.keys(input.properties ?? {}).filter((name) => !/^[\w.-]{1,64}$/.test(name)))
    rejected(`${at}.input has a property named ${JSON.stringify(name)}`, "Use up to 64 of: A-Z a-z 0-9 _ . -");
  for (const [place, { type, items }] of within(`${at}.input`, input)) {
    if (Array.isArray(items)) rejected(`${place} is a tuple`, "Use Type.Array or Type.Object.");
    else if (type === "array" && !items) rejected(`${place} is an array with no items`, "Say what it holds.");
  }
  return found;
}

function checkSchema([at, schema]: Place, root: unknown): Finding[] {
  const { type = [], pattern, $ref } = schema;
  const invalid = (what: string): Finding[] => [error("invalid_schema", `${at} ${what}.`)];
  if (![type].flat().every((name) => JSON_TYPES.includes(name)))
    return invalid(`has the type ${JSON.stringify(type)}, which JSON does not have`);
  if (typeof pattern === "string" && !attempt(() => new RegExp(pattern, "u")))
    return invalid(`has the pattern ${pattern}, which is no Unicode regular expression`);
  if (typeof $ref === "string" && !resolves($ref, root))
    return invalid(`refers to ${$ref}, which is not in its schema`);
  // A part that refers to another cannot be validated alone.
  if (!("default" in schema) || JSON.stringify(schema).includes('"$ref"')) return [];
  try {
    conform(schema as TSchema, schema.default);
    return [];
  } catch (cause) {
    const why = messageOf(cause).replace(/^: /, "");
    return [error("invalid_default", `${at} has the default ${JSON.stringify(schema.default)}. ${why}`)];
  }
}

function resolves(ref: string, root: unknown): boolean {
  if (!ref.startsWith("#")) return within("", root).some(([, { $id }]) => $id === ref);
  const keys = ref.split("/").slice(1);
  return keys.reduce((schema, key) => Object(schema)[key], root) !== undefined;
}
