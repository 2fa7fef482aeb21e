import type { Word } from "./script.ts";
import { afterFlags, hasFlag, isFlag, operandsOf, programOf, setOf, UNKNOWN, valuesOf } from "./words.ts";

/** What a program goes on to run: other programs, or shell code. */
export type Wrapped = { commands?: Word[][]; code?: Word; transparent: boolean };

/** Each runs the words after its flags. Given are the flags that take a value, and how many operands come first. */
const PREFIXES: Record<string, { valued?: string; skip?: number; transparent?: true }> = {
  builtin: { transparent: true },
  command: { transparent: true },
  exec: { valued: "-a", transparent: true },
  nice: { valued: "-n --adjustment", transparent: true },
  nohup: { transparent: true },
  stdbuf: { valued: "-i -o -e --input --output --error", transparent: true },
  timeout: { valued: "-k -s --kill-after --signal", skip: 1, transparent: true },
  env: { valued: "-u -C -P --unset --chdir" },
  time: { valued: "-f -o --format --output" },
  busybox: {},
  caffeinate: { valued: "-t -w" },
  chronic: {},
  ionice: { valued: "-c -n --class --classdata" },
  setsid: {},
  taskset: { skip: 1 },
  flock: { valued: "-w -E --timeout", skip: 1 },
  strace: { valued: "-e -o -p -s" },
  doas: { valued: "-u -C" },
  sudo: { valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir" },
  npx: { valued: "-p --package" },
  bunx: { valued: "-p --package" },
  uvx: { valued: "-p --from --with --python" },
  xargs: { valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars" },
};
/** The same after a second word. */
const RUNNERS = /^((uv|poetry|pipenv|pdm|hatch|pipx) run|(npm|pnpm|yarn|bundle) exec|(pnpm|yarn) dlx|python[\d.]* -m)$/;
const SHELLS = setOf("bash sh dash zsh ksh ash");
const FIND_RUNS = setOf("-exec -execdir -ok -okdir");

/** `input` is the text that a here-document or here-string feeds to it. */
export function unwrap(words: Word[], input?: Word): Wrapped | undefined {
  const [program, args] = [programOf(words), words.slice(1)];
  // A program of the project's own may bear a wrapper's name and do anything.
  const genuine = /^(\/usr)?(\/bin\/)?\w+$/.test(words[0]?.value ?? "");
  if (SHELLS.has(program)) return shellCode(args, input, genuine);
  if (program === "eval") return { code: joined(args), transparent: genuine };
  if (program === "trap") return operandsOf(args)[1] && { code: operandsOf(args)[0], transparent: genuine };
  if (program === "watch") return { code: joined(afterFlags(args, setOf("-n --interval"))), transparent: false };
  if (program === "find") return findCommands(args);
  if (RUNNERS.test(`${program} ${args[0]?.value}`)) {
    return { commands: [afterFlags(args.slice(1), setOf("-p --package --with --python"))], transparent: false };
  }
  const codeAt = /^(su|flock|script|npx)$/.test(program) ? valuesOf(args).findIndex(isCodeFlag) : -1;
  if (codeAt >= 0 && (program !== "npx" || codeAt === 0))
    return { code: args[codeAt + 1] ?? UNKNOWN, transparent: false };

  const prefix = Object.hasOwn(PREFIXES, program) ? PREFIXES[program] : undefined;
  if (!prefix) return undefined;
  const rest = afterFlags(args[0]?.value === "-" ? args.slice(1) : args, setOf(prefix.valued ?? "")).slice(prefix.skip);
  const own = args.slice(0, args.length - rest.length);
  if (program === "env" && valuesOf(own).some((flag) => /^(-\w*S|--s)/.test(flag))) {
    return { code: UNKNOWN, transparent: false };
  }
  if (rest.length === 0 || (program === "command" && hasFlag(own, "-v", "-V"))) return undefined;
  const transparent = genuine && (prefix.transparent ?? (/^(env|xargs)$/.test(program) && own.length === 0));
  // An unknown word among the wrapper's own may become several, and so the command.
  if (own.some(({ value, glob }) => value === undefined || glob)) return { commands: [rest, [UNKNOWN]], transparent };
  return { commands: [program === "xargs" ? withInput(rest, own) : rest], transparent };
}

const isCodeFlag = (flag: string): boolean => /^(-[a-zA-Z]*c[a-zA-Z]*|--command)$/.test(flag);

function shellCode(args: Word[], input: Word | undefined, genuine: boolean): Wrapped | undefined {
  const rest = afterFlags(args, setOf("-o -O --rcfile --init-file"));
  const own = args.slice(0, args.length - rest.length);
  const transparent = genuine && !valuesOf(own).some((flag) => /^--(rcfile|init-file)/.test(flag));
  if (valuesOf(own).some(isCodeFlag)) return { code: rest[0] ?? UNKNOWN, transparent };
  if (hasFlag(own, "--version", "--help", "-n")) return undefined;
  const file = rest[0] && (rest[0].value ?? "-");
  // A script in a file is a program like any other.
  if (file && !/^(-$|\+|\/dev\/|\/proc\/)/.test(file) && !hasFlag(own, "-s")) return undefined;
  return { code: (rest.length === 0 && input) || UNKNOWN, transparent };
}

function joined(words: Word[]): Word {
  if (words.some(({ value, glob }) => value === undefined || glob)) return UNKNOWN;
  const value = valuesOf(words).join(" ");
  return { text: value, value };
}

const filledIn = (words: Word[], placeholder: string): Word[] =>
  words.map((word) => (word.value?.includes(placeholder) ? { text: word.text } : word));

function withInput(command: Word[], flags: Word[]): Word[] {
  const at = flags.findIndex((word) => isFlag(word) && /^(-\w*?[Ii]|--replace)/.test(word.value ?? ""));
  if (at < 0) return [...command, UNKNOWN];
  const attached = flags[at]?.value?.replace(/^(--replace=?|-\w*?[Ii])/, "");
  return filledIn(command, attached || (flags[at]?.value?.endsWith("I") && flags[at + 1]?.value) || "{}");
}

function findCommands(args: Word[]): Wrapped | undefined {
  const commands: Word[][] = [];
  let current: Word[] | undefined;
  for (const word of args) {
    if (word.value === ";" || (word.value === "+" && current?.at(-1)?.value === "{}")) current = undefined;
    else if (current) current.push(word);
    else if (FIND_RUNS.has(word.value ?? "")) commands.push((current = []));
  }
  return commands[0] && { commands: commands.map((command) => filledIn(command, "{}")), transparent: false };
}
