import { readdirSync, readFileSync } from "node:fs";

/** Every child gets a mark in this variable. Its descendants inherit it, also those that leave its group. */
export const MARK_VARIABLE = "PIE_CHILD";

type Stat = { pid: string; zombie: boolean; group: number; startTime: number };

/** Says whether the group was there to get it. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** Those of the groups that hold a live process. Linux adds the group of any process whose mark starts with `mark`. */
export function liveGroups(groups: number[], mark?: string): number[] {
  const existing = groups.filter((group) => signalGroup(group, 0));
  if (existing.length === 0 && !mark) return [];
  const own = process.platform === "linux" ? statOf("self") : undefined;
  if (!own) return existing;

  const isMarked = ({ pid, startTime }: Stat): boolean =>
    mark !== undefined && startTime >= own.startTime && readProc(pid, "environ").includes(`${MARK_VARIABLE}=${mark}`);
  const members = readdirSync("/proc")
    .flatMap((name) => (/^\d+$/.test(name) && statOf(name)) || [])
    // In a container with no init, dead orphans stay in their group for ever.
    .filter((stat) => !stat.zombie && (existing.includes(stat.group) || isMarked(stat)));
  // To `kill`, 0 and 1 mean "my own group" and "everything".
  return [...new Set(members.map((stat) => stat.group))].filter((group) => group > 1 && group !== own.group);
}

function statOf(pid: string): Stat | undefined {
  const text = readProc(pid, "stat");
  if (!text) return undefined;
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return { pid, zombie: fields[0] === "Z", group: Number(fields[2]), startTime: Number(fields[19]) };
}

/** Empty if the process has gone, or is another user's. */
function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}
