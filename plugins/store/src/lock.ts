import { mkdirSync, readdirSync, renameSync, rmdirSync, statSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { dirname, join } from "node:path";
import { PieError } from "@pie/kernel";
import { realPath } from "./real-path.ts";

const WAIT_SECONDS = 30;

/**
 * Locks a file against other holders, and gives what releases it; or nothing, if a living process has it.
 *
 * A lock is the folder FILE.lock with one entry, which names its holder. A rename cannot replace a folder that has an
 * entry, and a dead holder's entry is removed by its name, so two takers never both win. Because the holder is named,
 * a killed process frees its locks at once.
 */
export function tryLock(path: string): (() => void) | undefined {
  const lock = `${realPath(path)}.lock`;
  const holder = `${process.pid}@${encodeURIComponent(hostname())}@${Math.random().toString(36).slice(2)}`;
  const draft = `${lock}.${holder}`;
  mkdirSync(join(draft, holder), { recursive: true, mode: 0o700 });
  const take = (): boolean => succeeds(() => renameSync(draft, lock));
  if (take() || (clearDead(lock) && take())) return () => void clear(lock, holder);
  clear(draft, holder);
  return undefined;
}

/** Waits for the lock, and holds it for the work. */
export async function withLock<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + WAIT_SECONDS * 1000; Date.now() < deadline; ) {
    const release = tryLock(path);
    if (release) return Promise.resolve().then(work).finally(release);
    await new Promise((resolve) => setTimeout(resolve, 5 + Math.random() * 20));
  }
  const hint = `If no other pie is running, remove the .lock folder beside it in ${dirname(realPath(path))}.`;
  throw new PieError("locked", `Another process has held ${path} for ${WAIT_SECONDS} s.`, { hint });
}

function clearDead(lock: string): boolean {
  return succeeds(() => {
    const [holder] = readdirSync(lock);
    if (!holder) rmdirSync(lock);
    else if (isDead(holder, statSync(join(lock, holder)).mtimeMs)) clear(lock, holder);
  });
}

function isDead(holder: string, since: number): boolean {
  const [pid, host] = holder.split("@");
  if (host !== encodeURIComponent(hostname())) return false;
  // After a restart of the machine or container, its process id may be someone else's, or ours.
  if (Number(pid) === process.pid) return since < performance.timeOrigin - 1000;
  if (since < Date.now() - uptime() * 1000 - 60_000) return true;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

const clear = (lock: string, holder: string): boolean =>
  succeeds(() => {
    rmdirSync(join(lock, holder));
    rmdirSync(lock);
  });

/** Each step here can lose a race with another process, which is no error. */
function succeeds(step: () => void): boolean {
  try {
    step();
    return true;
  } catch {
    return false;
  }
}
