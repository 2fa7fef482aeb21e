import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { command, isObject, type Kernel, PieError, type Question, type Surroundings, Type } from "@pie/kernel";
import { readJson } from "@pie/kernel/node";
import type {} from "@pie/store";
import { LOCKFILE, namesIn } from "./locate.ts";
import type { Loader } from "./services.ts";

const answersPath = (home: string): string => join(home, "trust.json");

function isHome(folder: string, home: string): boolean {
  const real = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);
  return [home, join(homedir(), ".pie")].map(real).includes(real(folder));
}

/** The nearest folder, up to the repository's top, that has a .pie of its own. */
function projectFolder({ cwd, root, home }: Surroundings): string | undefined {
  for (let folder = cwd; ; folder = dirname(folder)) {
    const candidate = join(folder, ".pie");
    if (existsSync(candidate) && !isHome(candidate, home)) return realpathSync.native(folder);
    if (folder === root || folder === dirname(folder)) return undefined;
  }
}

/** What in a project could run code or change settings. */
function thingsToTrust(project: string): string[] {
  const extensions = join(project, ".pie", "extensions");
  const names = namesIn(extensions).map((name) => `.pie/extensions/${name}`);
  return [".pie/settings.json", `.pie/${LOCKFILE}`, ...names].filter((name) => existsSync(join(project, name)));
}

function storedAnswer(home: string, project: string): unknown {
  const answers = readJson(answersPath(home));
  return isObject(answers) ? answers[project] : undefined;
}

async function storeAnswer(
  { home, service }: Pick<Kernel, "home" | "service">,
  project: string,
  trusted: boolean,
): Promise<void> {
  await (await service("store")).updateJson(answersPath(home), [project], trusted);
}

/**
 * Calls `load` with the project's folder, and whether its .pie may be used. The user is asked once, and
 * only if there is something to ask about.
 */
export async function withTrust(
  kernel: Kernel,
  { forced, mayAsk, signal }: { forced?: boolean; mayAsk: boolean; signal: AbortSignal },
  load: (project: Loader["project"]) => Promise<void>,
): Promise<void> {
  const found = projectFolder(kernel);
  const project = found ?? kernel.root;
  const things = found ? thingsToTrust(found) : [];
  const known = forced || (found && storedAnswer(kernel.home, found));
  const answer =
    known === undefined && mayAsk && things.length > 0 ? await ask(kernel, project, things, signal) : undefined;
  await load({ folder: project, trusted: (known ?? answer) === true });
  // Only now is there a plugin to store it with.
  if (answer !== undefined) await storeAnswer(kernel, project, answer);
}

async function ask(
  kernel: Kernel,
  project: string,
  things: string[],
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const question: Question = {
    type: "choice",
    title: `Do you trust ${project}? These would run code or change pie's settings:`,
    detail: { type: "list", items: things },
    options: [
      { value: "yes", label: "Yes, trust this folder" },
      { value: "no", label: "No, ignore them" },
    ],
  };
  const answer = await kernel.ask(question, signal);
  signal.throwIfAborted();
  if (answer.status !== "answered") {
    const text = `Ignoring ${things.join(", ")}, because ${project} is not trusted.`;
    kernel.show({ type: "notice", level: "warning", text, hint: "Run `pie trust`, or pass --trust for one run." });
    return undefined;
  }
  return answer.value === "yes";
}

/**
 * Lets the work write to the project's .pie. One that held nothing is trusted once the work has put something there, as
 * all in it is then the user's.
 */
export async function changeProject<T>(
  kernel: Kernel,
  project: Loader["project"],
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = join(project.folder, ".pie");
  if (isHome(folder, kernel.home)) throw new PieError("no_project", `${folder} is your own folder, not a project's.`);
  const real = realpathSync.native(project.folder);
  const answer = storedAnswer(kernel.home, real);
  if (project.trusted || answer === true) return work(folder);
  // An .npmrc would choose where the code comes from.
  if (answer === false || thingsToTrust(real).length > 0 || existsSync(join(real, ".npmrc"))) {
    throw new PieError("not_trusted", `${project.folder} is not trusted.`, { hint: "Run `pie trust` first." });
  }
  const result = await work(folder);
  project.trusted = thingsToTrust(real).length > 0;
  if (project.trusted) await storeAnswer(kernel, real, true);
  return result;
}

export const trustCommand = command({
  description: "Let a project's .pie folder run code and change settings.",
  usage: "[folder]",
  flags: Type.Object({ revoke: Type.Optional(Type.Boolean({ description: "Stop trusting it." })) }),
  async run({ words: [given], flags }, pie) {
    const cwd = resolve(pie.cwd, given ?? ".");
    if (!existsSync(cwd)) throw new PieError("folder_not_found", `There is no folder ${cwd}.`);
    const root = `${cwd}${sep}`.startsWith(pie.root + sep) ? pie.root : cwd;
    const path = projectFolder({ ...pie, cwd, root }) ?? (given === undefined ? root : cwd);
    const [folder, trusted] = [realpathSync.native(path), !flags.revoke];
    await storeAnswer(pie, folder, trusted);
    return {
      data: { folder, trusted },
      view: { type: "text", text: `${folder} is ${trusted ? "trusted" : "not trusted"}.` },
    };
  },
});
