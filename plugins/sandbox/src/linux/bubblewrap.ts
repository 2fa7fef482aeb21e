import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Pie, PieError } from "@pie/kernel";
import type { Child, Shell } from "@pie/shell";
import type { Backend, Job, Status } from "../backend.ts";
import { isWithin, pathFolders, realOf, statOf } from "../paths.ts";
import { standInFor } from "../secrets.ts";
import { Box } from "./box.ts";
import { ISOLATION, launch, type Plan } from "./launch.ts";
import { layOut, type Mount } from "./layout.ts";
import { type Machine, survey } from "./machine.ts";
import { holdPlace, isPlaceholder, STICKY, removeLater } from "./placeholders.ts";

const INSTALL = 'Install the package "bubblewrap".';
const PERMIT =
  "Allow user namespaces: on Ubuntu, load AppArmor's bwrap-userns-restrict profile; in a container, relax its seccomp and AppArmor profiles.";
/** Sandboxes with nothing in them that are kept, for a mode that comes back. */
const MAX_IDLE = 2;

/** Starting a sandbox takes far longer than a command, so one serves all commands that are confined alike. */
export class Bubblewrap implements Backend {
  readonly #shell: Shell;
  readonly #program?: string;
  readonly #machine: Machine;
  readonly #boxes = new Map<Box, { key: string; cleared: Promise<unknown> }>();
  #closed = false;

  constructor(pie: Pie, shell: Shell) {
    this.#shell = shell;
    this.#machine = survey(pie);
    // It runs outside, so it must not come from where commands write.
    const folders = pathFolders(pie).filter((folder) => !isWithin(realOf(folder) ?? folder, pie.root));
    this.#program = [...folders, "/usr/bin"].map((folder) => join(folder, "bwrap")).find((path) => existsSync(path));
    pie.onUnload(() => {
      this.#closed = true;
      return this.endAll();
    });
  }

  /** Tries a sandbox with nothing of the project in it, so that no project can make pie go without one. */
  async probe(): Promise<Status> {
    if (!this.#program) return { active: false, reason: "bubblewrap is not installed", remedy: INSTALL };
    const args = [...ISOLATION, "--unshare-net", "/bin/sh", "-c", ":"];
    const child = spawn(this.#program, args, { cwd: "/", env: {}, stdio: ["ignore", "ignore", "pipe"] });
    let complaint = "";
    child.stderr.on("data", (bytes: Buffer) => (complaint += bytes.toString()));
    child.on("error", ({ message }) => (complaint = message));
    if ((await new Promise((resolve) => child.once("close", resolve))) === 0)
      return { active: true, kind: "bubblewrap" };
    return {
      active: false,
      reason: `bubblewrap cannot start (${complaint.trim() || "it gave no reason"})`,
      remedy: PERMIT,
    };
  }

  prepare(job: Pick<Job, "confinement" | "own">): void {
    if (this.#program) this.#boxFor(job);
  }

  async spawn(job: Job): Promise<Child> {
    const { spec, confinement, visitor } = job;
    const box = this.#boxFor(job);
    // A server in an earlier sandbox stays in reach, but not from a mode in which it could make changes for a command.
    const others = [...this.#boxes.keys()].filter((other) => other !== box && confinement.writable.length > 0);
    const letIn = [...confinement.ports, ...others.flatMap(({ ports }) => ports)];
    // Go takes any `.git` folder for a repository, and will not build if git disagrees.
    const sham = confinement.readOnly.some((path) => path.endsWith("/.git") && isPlaceholder(path));
    const env = sham ? { ...spec.env, GOFLAGS: `${spec.env?.GOFLAGS ?? ""} -buildvcs=false`.trim() } : spec.env;
    const child = await box.spawn({ ...spec, env }, visitor, confinement.network === "open" ? undefined : letIn);
    // Only now, when this one has mounted the placeholders that they share.
    const idle = [...this.#boxes.keys()].filter((other) => other !== box && other.alive && other.idle);
    for (const other of idle.slice(0, -MAX_IDLE)) void other.close();
    return child;
  }

  async endAll(): Promise<boolean> {
    const busy = [...this.#boxes.keys()].some((box) => !box.idle);
    await Promise.all([...this.#boxes].map(([box, { cleared }]) => box.close().then(() => cleared)));
    return busy;
  }

  #boxFor(job: Pick<Job, "confinement" | "own">): Box {
    if (this.#closed) throw new PieError("not_started", "Not run: pie is shutting down.");
    const plan = {
      mounts: layOut(job, this.#machine),
      temp: job.own.temp,
      project: this.#machine.project,
      ownNetwork: job.confinement.network !== "open",
    };
    for (const path of readOnlyIn(plan)) holdPlace(path);
    const key = JSON.stringify([plan, plan.mounts.map(identityOf)]);
    for (const [box, known] of this.#boxes) if (box.alive && known.key === key) return box;

    const box = new Box(launch(this.#program as string, plan, this.#shell.supervisorModule));
    const cleared = box.ended.then(removeLater(readOnlyIn(plan))).then(() => this.#boxes.delete(box));
    this.#boxes.set(box, { key, cleared });
    return box;
  }
}

const readOnlyIn = ({ mounts }: Plan): string[] =>
  mounts.flatMap(({ kind, path }) => (kind === "readOnly" ? [path] : []));

/** A mount is lost when its file is replaced from outside, as git does to its config. The next command gets a new one. */
function identityOf({ kind, path }: Mount): unknown {
  const stats = statOf(path);
  // Commands see a stand-in for a placeholder, which must go once the user puts something there.
  const filled = kind === "readOnly" && stats && stats.mode & STICKY && stats.mtimeMs;
  return [stats?.ino, stats?.birthtimeMs, filled, kind === "hidden" && standInFor(path)];
}
