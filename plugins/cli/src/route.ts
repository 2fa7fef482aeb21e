import { blame, type CommandResult, type Contribution, type Host, messageOf, type Static } from "@pie/kernel";
import type {} from "@pie/sessions";
import { checkWords, type FlagTable, parseArguments, usageError } from "./arguments.ts";
import { CommonFlags } from "./flags.ts";
import { commandHelp, commandRows, groupHelp, mainHelp } from "./help.ts";
import { PluginLoader } from "./loader.ts";
import type { Streams } from "./output.ts";
import { withProject } from "./project.ts";
import type { Installer, Launcher, Loader, Start } from "./services.ts";

export interface Invocation extends Launcher {
  streams: Streams;
  signal: AbortSignal;
  /** Names the command in an envelope, such as "models.list". */
  kind: string;
  /** How the caller expects to be told of a failure. */
  format: "text" | "envelope" | "events";
  /** Run after every conversation has stopped. */
  closers: (() => void)[];
}

/** Loads the plugins, and runs the command or the front end that the command line names. */
export async function route(invocation: Invocation): Promise<number> {
  const { kernel, version, signal } = invocation;
  invocation.format = formatOf(invocation.argv);
  const { words, flags } = parseArguments(invocation.argv, CommonFlags.properties, true);
  const common = flags as Static<typeof CommonFlags>;
  if (common.version)
    return succeed({ ...invocation, kind: "version" }, { data: { version }, view: { type: "text", text: version } });

  if (words[0] && words[0] !== "chat" && words.every((word) => /^[a-z-]+$/.test(word)))
    invocation.kind = words.slice(0, 2).join(".");
  const ownCli = await kernel.service("cli");
  const mayAsk = !common.help && words[0] !== "help";
  const load = (project: Loader["project"]): Promise<void> => new PluginLoader(invocation, common, project).reload();
  // Taking trust away must not first run, or trip over, what it covers.
  if (words[0] === "trust") await load({ folder: kernel.root, trusted: false });
  else await withProject(kernel, { forced: common.trust, mayAsk, signal }, load);
  const cli = await kernel.optional("cli");
  return cli && cli !== ownCli
    ? cli.main(invocation)
    : dispatch(invocation, commandWords(invocation), common.help === true);
}

const runFlagsOf = ({ kernel }: Invocation): FlagTable =>
  Object.assign({}, ...kernel.plugins.sources.map(({ manifest }) => manifest.flags?.properties));

/** The words that may name a command, now that it is known which flags take a value. */
function commandWords(invocation: Invocation): string[] {
  const { words: leading } = parseArguments(invocation.argv, CommonFlags.properties, true);
  if (leading.length > 0) return leading;
  const table: FlagTable = { ...runFlagsOf(invocation), ...CommonFlags.properties };
  const { words, flags } = parseArguments(invocation.argv, table, true);
  return Object.keys(flags).some((name) => table[name]?.wordsAreTask) ? [] : words;
}

async function dispatch(invocation: Invocation, words: string[], help: boolean): Promise<number> {
  const { plugins } = invocation.kernel;
  const [first = "", second] = words;
  const isGroup = (word: string): boolean => commandRows(plugins, word).length > 0;
  const commands = plugins.offered("commands");
  if (first === "help" && (!second || commands.has(second) || isGroup(second)))
    return dispatch(invocation, words.slice(1), true);

  const [name, command] =
    [...commands]
      .filter(([known]) => known.split(" ").every((word, i) => word === words[i]))
      .sort(([a], [b]) => b.length - a.length)[0] ?? [];
  if (name && command) {
    invocation.kind = name.replaceAll(" ", ".");
    return help ? showHelp(invocation, commandHelp(name, command.declared)) : runCommand(invocation, name, command);
  }
  if (await supplied(invocation, /^[a-z][\w-]*$/.test(first) && first !== "chat" && { words }))
    return dispatch(invocation, words, help);
  if (first && isGroup(first)) {
    invocation.kind = first;
    if (help) return showHelp(invocation, groupHelp(plugins, first));
    throw usageError(
      `pie ${first} ${second ? `has no command "${second}"` : "needs a command"}.`,
      groupHelp(plugins, first),
    );
  }
  const runFlags = runFlagsOf(invocation);
  if (help) return showHelp(invocation, mainHelp(plugins, runFlags));
  invocation.kind = "chat";
  const table = { ...runFlags, ...CommonFlags.properties };
  const { flags, unknown } = parseArguments(invocation.argv, table, true);
  const service = `mode:${typeof flags.mode === "string" ? flags.mode : "text"}`;
  const wanted = unknown ? { flag: unknown } : !plugins.offered("services").has(service) && { service };
  return (await supplied(invocation, wanted))
    ? dispatch(invocation, words, help)
    : runMode(invocation, table, first === "chat");
}

/** Whether a plugin that was missing for this has just been installed. */
async function supplied({ kernel }: Invocation, wanted: Parameters<Installer["supply"]>[0] | false): Promise<boolean> {
  return wanted !== false && ((await (await kernel.optional("installer"))?.supply(wanted)) ?? false);
}

/** Read from the bare words, because a failure can come before any flag is known. */
function formatOf(argv: string[]): Invocation["format"] {
  const flags = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined);
  const mode = flags.includes("--mode")
    ? flags[flags.indexOf("--mode") + 1]
    : flags.find((arg) => arg.startsWith("--mode="))?.slice(7);
  if (mode === "json" || mode === "rpc" || flags.includes("--json-events")) return "events";
  return flags.includes("--json") || flags.includes("--json-output") ? "envelope" : "text";
}

async function runCommand(invocation: Invocation, name: string, command: Contribution<"commands">): Promise<number> {
  const { usage = "", flags: schema } = command.declared;
  const parsed = parseArguments(invocation.argv, { ...schema?.properties, ...CommonFlags.properties });
  const words = parsed.words.slice(name.split(" ").length);
  checkWords(name, usage, words);
  invocation.kernel.launch.flags = parsed.flags;
  const { code, pie } = await command.load();
  let flags = {};
  try {
    flags = schema ? pie.flags(schema) : {};
  } catch (error) {
    throw usageError(messageOf(error));
  }
  try {
    return succeed(invocation, await code.run({ words, flags }, pie));
  } catch (error) {
    throw blame(error, command.plugin);
  }
}

async function runMode(invocation: Invocation, table: FlagTable, saidChat: boolean): Promise<number> {
  const { kernel, streams, signal } = invocation;
  const { words, flags } = parseArguments(invocation.argv, table);
  kernel.launch.flags = flags;
  const name = typeof flags.mode === "string" ? flags.mode : "text";
  const mode = await kernel.optional(`mode:${name}`);
  if (!mode) {
    const modes = [...kernel.plugins.offered("services").keys()].flatMap((key) => /^mode:(.*)/.exec(key)?.[1] ?? []);
    throw usageError(`There is no mode "${name}".`, `The enabled plugins offer: ${modes.join(", ") || "none"}.`);
  }
  const open: Start["open"] = async (own, follow) => {
    const host: Host = (kernel.launch.host = { ...kernel.launch.host, ...own });
    const session = await (await kernel.optional("sessions"))?.open({ host, signal, follow });
    const conversation = session?.conversation ?? kernel.open();
    if (session) invocation.closers.push(() => session.close());
    signal.throwIfAborted();
    signal.addEventListener("abort", () => (session?.conversation ?? conversation).abort());
    return conversation;
  };
  return mode({ words: words.slice(saidChat ? 1 : 0), output: streams, signal, open });
}

const showHelp = (invocation: Invocation, text: string): number =>
  succeed({ ...invocation, kind: "help" }, { data: { text }, view: { type: "text", text } });

function succeed({ streams, format, kind }: Invocation, result: CommandResult): number {
  const { data = null, view, meta, help = [], failure } = result;
  if (format === "envelope") {
    streams.json({ v: 1, ok: !failure, kind, error: failure, data, meta, ...(help.length > 0 && { help }) });
  } else {
    streams.view(view ?? { type: "text", text: JSON.stringify(data, null, 2) });
    for (const line of help) streams.aside(`${line}\n`);
    if (failure) throw failure;
  }
  return failure ? 1 : 0;
}
