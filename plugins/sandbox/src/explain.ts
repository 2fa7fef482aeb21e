import { basename, join } from "node:path";
import type { Surroundings } from "@pie/kernel";
import type { Outcome } from "@pie/shell";
import type { Job } from "./backend.ts";
import { callOutside, configOnly, placeholderKept, stale, unstageable } from "./mishaps.ts";
import { isWithin, PATHS_IN_TEMP, realOf, statOf } from "./paths.ts";

const MAX_QUOTED_CHARS = 400;

const REFUSED_WRITE =
  process.platform === "darwin"
    ? /Operation not permitted|\bEPERM\b/i
    : /Read-only file system|\bEROFS\b|(Device or )?resource busy|could not write config file/i;
const NO_LOGIN =
  /Permission denied \(publickey|could not read (Username|Password)|Authentication failed|\b(E401|ENEEDAUTH)\b|401 Unauthorized|Unable to locate credentials|gh auth login|gpg failed to sign/i;
const NO_ROUTE =
  /Network is unreachable|Could not resolve host|failure in name resolution|\b(ENETUNREACH|EAI_AGAIN)\b|UnknownHostException/i;
const NO_LOCAL_PORT = /(localhost|127\.0\.0\.1|::1).*(refused|(Couldn't|Could not) connect)|ECONNREFUSED (127|::1)/i;
const NO_SOCKET =
  /docker daemon|docker\.sock|open display|connect to (the )?bus|authentication agent|\.s\.PGSQL|listen EAFNOSUPPORT|Address family not supported/i;
const NO_PRIVILEGE = /"no new privileges"|sudo: .*(setuid|effective uid|setres[ug]id)/;
const NOT_FOUND = /No such file|ENOENT/i;
const CHECKOUT_IN_TEMP = /\b(worktree (add|move)|clone)\s[^\n;&|]{0,300}?(?<![\w.])(\/tmp\/|\$\{?TMPDIR|\$\(mktemp)/;
const TEMP_IS_REMOVED =
  "Sandbox: /tmp and $TMPDIR are removed when pie exits, with any work in them. Keep what must last in the workspace.";

/** Tells the model how the sandbox stood in the way. `known` is what the proxy saw; the rest is read off the output. */
export function explain(outcome: Outcome, known: string[], job: Job, place: Surroundings): string | undefined {
  const { output } = outcome;
  const mishaps = [stale, unstageable, placeholderKept, configOnly].flatMap(
    (find) => find(output, job.confinement, place.root) ?? [],
  );
  if (mishaps.length > 0) return `Sandbox: ${[...known, ...mishaps].join("\n")}`;
  // A pipe into `tail` hides the exit code, but not these endings of a line.
  const failed = outcome.failed || /: (Read-only file system|Device or resource busy|Permission denied)$/m.test(output);
  const blocked = failed || (NOT_FOUND.test(output) && onlyOutside(output, job, place));
  const causes = known.length > 0 || !blocked ? known : guess(outcome, job, place);
  if (causes.length === 0) return CHECKOUT_IN_TEMP.test(outcome.command) ? TEMP_IS_REMOVED : undefined;
  const said = `Sandbox: ${causes.join(" ")}`;
  if (job.confinement.writable.length === 0) return said;
  const command = outcome.command.length > MAX_QUOTED_CHARS ? "<the same command>" : outcome.command;
  return `${said} If it must run outside, ask the user with ${callOutside(command)}`;
}

function guess({ command, output }: Outcome, job: Job, place: Surroundings): string[] {
  const { writable, hidden, network } = job.confinement;
  const text = `${command}\n${output}`.replace(/(~|\$HOME|\$\{HOME\})(?=\/)/g, () => place.env.HOME ?? "~");
  const denied = output.split("\n").filter((line) => /Permission denied|\bEACCES\b/.test(line));
  const deniedNames = new Set(denied.flatMap((line) => line.split(/[\s/:'"`‘’]+/)));
  const isMet = (path: string): boolean =>
    text.includes(path) || (isWithin(path, place.root) && deniedNames.has(basename(path)));
  const unseen = hidden.find(isMet) ?? onlyOutside(output, job, place);
  const ownNetwork = network !== "open";
  return [
    REFUSED_WRITE.test(output) && whereToWrite(writable, place),
    unseen && `${unseen} is hidden from commands.`,
    NO_LOGIN.test(output) && "Commands get none of the user's credentials.",
    ownNetwork &&
      NO_ROUTE.test(output) &&
      (network === "closed" ? "The network is closed." : "Only programs that use $HTTPS_PROXY reach the network."),
    ownNetwork &&
      NO_LOCAL_PORT.test(output) &&
      "Servers started outside it are reached only on the ports in the user's permissions.ports.",
    NO_SOCKET.test(output) && "This machine's sockets, such as Docker's or the desktop's, are out of reach.",
    NO_PRIVILEGE.test(output) && "Commands cannot gain privileges.",
  ].filter((cause) => typeof cause === "string");
}

function whereToWrite(writable: string[], { cwd, env }: Surroundings): string {
  const here = realOf(cwd) ?? cwd;
  const wide = here === "/" ? "The root folder" : env.HOME && here === realOf(env.HOME) && "The home folder";
  if (wide && !writable.includes(here))
    return `${wide} is too wide to be a workspace, so commands cannot write in it. The user can start pie in a project's folder.`;
  return writable.length === 0
    ? "Commands can write only to $TMPDIR in this mode."
    : "Commands can write only to the workspace and $TMPDIR, and not to git's hooks and config or .pie.";
}

/** A file that a command missed, and that the machine's own /tmp has. */
function onlyOutside(output: string, { confinement, own }: Job, { root }: Surroundings): string | undefined {
  if (process.platform !== "linux") return undefined;
  const seen = [root, own.output ?? own.temp, ...confinement.writable];
  return output
    .split("\n")
    .flatMap((line) => (NOT_FOUND.test(line) && line.match(PATHS_IN_TEMP)) || [])
    .find(
      (path) => !seen.some((open) => isWithin(path, open)) && statOf(path) && !statOf(join(own.temp, path.slice(5))),
    );
}
