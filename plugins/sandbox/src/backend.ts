import type { Confinement, Sandbox } from "@pie/permissions";
import type { Child, Exec, FullSpec } from "@pie/shell";
import type { Visitor } from "./network/visitor.ts";

export type Status = Awaited<ReturnType<Sandbox["status"]>>;

/** One command, and all that is settled about it. */
export interface Job {
  spec: FullSpec;
  /** The policy's own. */
  confinement: Confinement;
  /** pie's folders: one that commands may only read, and those that they may write. */
  own: { output?: string; temp: string; caches: string[] };
  visitor: Visitor;
}

/** One operating system's way to confine commands. */
export interface Backend {
  probe(): Promise<Status>;
  /** Gets ready for a command that is likely to come. */
  prepare?(job: Pick<Job, "confinement" | "own">): void;
  /** Ends the commands that `inner` does not know of, and says whether any was running. */
  endAll?(): Promise<boolean>;
  /** Throws rather than run anything outside. */
  spawn(job: Job, inner: Exec): Promise<Child>;
}
