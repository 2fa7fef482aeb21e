import { win32 } from "node:path";
import { type Command, type CommandArgument, forEachChild, parse, type SyntaxNode, type WordPart } from "unbash";
import type { Part, Script, Word } from "./script.ts";
import { programOf, setOf, UNKNOWN } from "./words.ts";
import { unwrap } from "./wrappers.ts";

const MAX_WRAPPERS = 16;
const PLAIN = setOf(`
  Script Statement AndOr Pipeline Command Word Literal SingleQuoted DoubleQuoted Glob Redirect FileDescriptor`);
const STREAMS = /^\/dev\/(null|stdin|stdout|stderr|fd\/[012]|zero|u?random)$/;
/** These change what a later word means, or run code that is not in the command. */
const REDEFINES = setOf("alias hash enable mapfile readarray fc");
/** Bash runs a substitution in a subscript when it later takes the text as a number or a name. */
const SUBSCRIPT_CODE = /\w\[[^\][]{0,200}(\$\(|`)/;
/** What PowerShell, cmd and fish split into the same words as bash does. */
const SIMPLE = /^(?:[\w .,:=/\\+*|;\n-]|&&|"[\w .,:=/\\+*-]*")*$/;

export const isBashLike = (shell = process.platform === "win32" ? "pwsh" : "bash"): boolean =>
  /^(ba|da|z|k|a)?sh$/.test(win32.basename(shell.toLowerCase(), ".exe"));

/** Finds every program that a command would run and every file that it redirects, at any depth. */
export function parseScript(command: string, shell?: string): Script {
  const script: Script = { parts: [], redirects: [], doubts: [], plain: true };
  const foreign = !isBashLike(shell);
  if (foreign && !(command.length < 10_000 && SIMPLE.test(command)))
    script.doubts.push("pie reads only bash's grammar");
  try {
    visit(parse(foreign ? command.replaceAll("\\", "/") : command), script, 0);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    script.doubts.push("it is nested too deeply");
  }
  return script;
}

function visit(node: SyntaxNode, script: Script, depth: number): void {
  if (!PLAIN.has(node.type) || (node.type === "Statement" && node.background)) script.plain = false;
  if (node.type === "Script" && node.errors?.[0]) script.doubts.push(`it does not parse (${node.errors[0].message})`);
  if (node.type === "Command") addCommand(node, script, depth);
  // A loop can set PATH as well as an assignment can.
  if ((node.type === "For" || node.type === "Select") && /^[A-Z_]{2,}$/.test(node.name.value)) {
    script.parts.push({ assignments: [{ text: `${node.name.value}=${UNKNOWN.text}` }], words: [] });
  }
  if (node.type === "Redirect") addRedirect(node.operator, node.target ? toWord(node.target) : UNKNOWN, script);
  if (
    (node.type === "Word" && node.text.includes("[") && SUBSCRIPT_CODE.test(node.value)) ||
    (node.type === "Transform" && node.operand.value === "P") ||
    ((node.type === "CommandExpansion" || node.type === "ProcessSubstitution") && !node.script)
  ) {
    script.doubts.push("it holds text that the shell may run");
  }
  forEachChild(node, (child) => visit(child, script, depth));
}

function addCommand({ name, args, prefix, redirects }: Command, script: Script, depth: number): void {
  const assignments = prefix.filter((item) => item.type === "Assignment").map(toWord);
  const [only] = redirects.length === 1 && !redirects[0]?.descriptor ? redirects : [];
  let input: Word | undefined;
  if (only?.type === "HereString" && only.target) input = toWord(only.target);
  if (only?.type === "HereDoc" && (only.delimiter?.quoted || !/[$`\\]/.test(only.body.text))) {
    input = { text: only.body.text, value: only.body.text };
  }
  if (name || assignments.length > 0) {
    addPart({ assignments, words: name ? [name, ...args].map(toWord) : [] }, script, depth, input);
  }
}

function addPart(part: Part, script: Script, depth: number, input?: Word): void {
  const [name] = part.words;
  script.parts.push(part);
  if (!name) return;
  if (name.value === undefined || name.glob) script.doubts.push(`the program ${name.text} is known only when it runs`);
  const program = programOf(part.words);
  const sourced = /^(source|\.)$/.test(program) && /^(-|\/dev\/|\/proc\/)/.test(part.words[1]?.value ?? "-");
  if (sourced || REDEFINES.has(program)) script.doubts.push(`${name.text} can make the shell run other code`);

  const wrapped = unwrap(part.words, input);
  if (!wrapped) return;
  if (depth >= MAX_WRAPPERS) return void script.doubts.push("it is nested too deeply");
  part.transparent = wrapped.transparent && part.assignments.length === 0;
  for (const words of wrapped.commands ?? []) {
    const start = words.findIndex(({ text, value }) => !/^\w+=/.test(value ?? text));
    const assignments = start < 0 ? words : words.slice(0, start);
    addPart({ assignments, words: words.slice(assignments.length) }, script, depth + 1, input);
  }
  if (!wrapped.code) return;
  const { value, glob } = wrapped.code;
  if (value === undefined || glob) script.doubts.push(`the code that ${name.text} runs is known only when it runs`);
  else visit(parse(value), script, depth + 1);
}

function addRedirect(operator: string, target: Word, { redirects, doubts }: Script): void {
  const { value = "" } = target;
  if (STREAMS.test(value) || (operator.endsWith("&") && /^(\d+-?|-)$/.test(value))) return;
  // What a process substitution runs is a part of its own.
  if (/^[<>]\(/.test(target.text)) return;
  if (/^\/dev\/(tcp|udp)\//.test(value)) doubts.push("it opens a network connection");
  redirects.push({ access: operator === "<" || operator === "<&" ? "read" : "write", target });
}

function toWord(node: CommandArgument): Word {
  const { text } = node;
  if (node.type === "Assignment") {
    const value = node.value.type === "Word" && !node.index ? toWord(node.value).value : undefined;
    return { text, value: value === undefined ? undefined : `${node.name}${node.append ? "+" : ""}=${value}` };
  }
  const parts: readonly WordPart[] =
    node.parts?.flatMap((part) => (part.type === "DoubleQuoted" ? part.parts : part)) ?? [];
  const home = /^"?\$(HOME|\{HOME\})"?(\/|$)/.test(text);
  const rest = parts.slice(home ? 1 : 0);
  if (!rest.every(({ type }) => /^(Literal|SingleQuoted|AnsiCQuoted|Glob)$/.test(type))) return { text };
  if (/^~[^/]/.test(text) || node.value.includes("\0")) return { text };
  const value = home ? node.value.replace(/^\$\{?HOME\}?/, "~") : node.value;
  return { text, value, glob: rest.some(({ type }) => type === "Glob"), fromHome: home || text[0] === "~" };
}
