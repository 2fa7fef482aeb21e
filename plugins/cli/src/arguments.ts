import { type ParseArgsConfig, parseArgs } from "node:util";
import { conform, messageOf, PieError, type TSchema } from "@pie/kernel";

/** Each flag's schema, by its long name. */
export type FlagTable = Record<string, TSchema>;
export type Parsed = {
  words: string[];
  flags: Record<string, unknown> /** The first flag passed over. */;
  unknown?: string;
};

export const usageError = (message: string, hint = "Run with --help to see what there is."): PieError =>
  new PieError("usage", message, { hint });

function tokensOf(args: string[], table: FlagTable) {
  const options: ParseArgsConfig["options"] = {};
  for (const [name, { type, short }] of Object.entries(table)) {
    options[name] = { type: type === "boolean" ? "boolean" : "string", ...(short && { short }) };
  }
  // A task may well start with a dash, as a list does; no flag has a space in its name.
  const isTask = (arg: string): boolean => /^-[^=]*\s/.test(arg);
  const masked = args.map((arg, i) => (isTask(arg) ? "task" : (withoutValue(args, i, table) ?? arg)));
  const { tokens } = parseArgs({ args: masked, options, strict: false, tokens: true });
  return tokens.map((token) => {
    if (token.kind === "positional") return { ...token, value: args[token.index] ?? "" };
    const apart = token.kind === "option" && token.inlineValue === false;
    return apart ? { ...token, value: args[token.index + 1] } : token;
  });
}

/**
 * Spells out that a flag with an `optionalValue` has none here. The next word is its value, unless that is a flag, or
 * reads as the task: it has spaces, and no other word follows it.
 */
function withoutValue(args: string[], index: number, table: FlagTable): string | undefined {
  const [arg, next, after] = args.slice(index, index + 3);
  const name = Object.keys(table).find(
    (known) => table[known]?.optionalValue && (arg === `--${known}` || arg === `-${table[known].short}`),
  );
  const isWord = (word?: string): boolean => word !== undefined && !/^-\S*$/.test(word);
  return name && (!isWord(next) || (/\s/.test(next ?? "") && !isWord(after))) ? `--${name}=` : undefined;
}

/** Reads the flags of the table. With `lenient`, others are passed over, and the words are those before the first. */
export function parseArguments(args: string[], table: FlagTable, lenient = false): Parsed {
  const parsed: Parsed = { words: [], flags: {} };
  let certain = true;
  let unknownAt = -1;
  for (const token of tokensOf(args, table)) {
    if (token.kind === "positional" && certain) parsed.words.push(token.value);
    if (token.kind === "option-terminator") certain &&= !lenient;
    // What follows an unknown short flag may be its value, as in -mname.
    if (token.kind !== "option" || token.index === unknownAt) continue;
    const schema = Object.hasOwn(table, token.name) ? table[token.name] : undefined;
    const clustered = token.rawName === "-e" && !args[token.index]?.startsWith("-e");
    if (clustered && !lenient) throw usageError("Write -e apart from other short flags.");
    if (!schema && !lenient) throw usageError(`Unknown flag ${token.rawName}.`);
    if (!schema) parsed.unknown ??= token.name;
    if (!schema) [certain, unknownAt] = [false, token.index];
    else parsed.flags[token.name] = valueOf(token, schema, parsed.flags[token.name]);
  }
  return parsed;
}

function valueOf(
  token: { rawName: string; value?: string; inlineValue?: boolean },
  schema: TSchema,
  earlier: unknown,
): unknown {
  const { rawName, value, inlineValue } = token;
  const tookNextFlag = !inlineValue && /^--?[a-z][^\s]*$/i.test(value ?? "");
  if (schema.type !== "boolean" && (value === undefined || tookNextFlag)) throw usageError(`${rawName} needs a value.`);
  try {
    return conform(
      schema,
      schema.type === "array" ? [...((earlier as unknown[]) ?? []), value] : (value ?? true),
      rawName,
    );
  } catch (error) {
    // A flag may say in words what it `expects`, where the schema's complaint would not help.
    throw usageError(
      schema.expects ? `${rawName} takes ${schema.expects}, not ${JSON.stringify(value)}.` : messageOf(error),
    );
  }
}

/** Checks the number of words against a usage such as "<source> [more...]". */
export function checkWords(command: string, usage: string, words: string[]): void {
  const slots = usage.match(/<[^>]*>|\[[^\]]*\]/g) ?? [];
  const missing = slots.filter((slot) => slot.startsWith("<"))[words.length];
  const extra = usage.includes("...") ? undefined : words[slots.length];
  const hint = `Usage: pie ${command} ${usage}`.trim();
  if (missing) throw usageError(`pie ${command} needs ${missing}.`, hint);
  if (extra !== undefined) throw usageError(`pie ${command} does not take "${extra}".`, hint);
}
