import * as fs from "node:fs";
import { join } from "node:path";
import type { Pie } from "@pie/kernel";
import { ifReadable } from "./disk.ts";
import { type Limits, Settings } from "./settings.ts";
import { hashOf, type State } from "./version.ts";

/** The format's version, which names its folder. */
const FORMAT = "1";
export const SHELVES = ["objects", "records", "running", "trees"] as const;
export type Shelf = (typeof SHELVES)[number];

export interface Change {
  /** Absolute, and through no link. */
  path: string;
  before: State;
  after: State;
  byTool?: true;
  /** When it last changed. */
  at?: number;
  /** It changed after its run was killed, so `after` may be someone else's work. */
  late?: true;
  /** `after` was moved over it from where no snapshot looks, so it may be the only copy. */
  moved?: true;
}

/** One call that could change files. */
export interface Step {
  time: number;
  /** What its targets, and the folders missing above them, held before it. */
  files: Record<string, State>;
  /** The inodes of those targets that are older than the run, once it has run a command. */
  elders?: Record<string, number>;
  /** It could change anything, as a command can. */
  anywhere?: true;
}

/** What one run or one restore did to the files. */
export interface Checkpoint {
  changes: Change[];
  steps: Step[];
}

/** Starts with the time, so that it tells when its work began. */
export const newId = (): string => `${Date.now()}-${Math.random().toString(36).slice(2, 10)}`;

/** The private folder that holds all checkpoints. Each file in it appears whole or not at all. */
export class Vault {
  readonly folder: string;
  readonly limits: Limits;
  /** Bytes written that the tally does not know of yet. */
  added = 0;

  constructor(pie: Pie) {
    this.folder = join(pie.home, "checkpoints", FORMAT);
    this.limits = pie.settings(Settings);
  }

  create(): void {
    for (const shelf of SHELVES) fs.mkdirSync(this.path(shelf), { recursive: true, mode: 0o700 });
  }

  path(shelf: Shelf, name = ""): string {
    return join(this.folder, shelf, name);
  }

  read(shelf: Shelf, name: string): Buffer | undefined {
    return ifReadable(() => fs.readFileSync(this.path(shelf, name)));
  }

  write(shelf: Shelf, name: string, content: string | Buffer): void {
    const draft = this.path("objects", `draft-${newId()}`);
    try {
      fs.writeFileSync(draft, content, { mode: 0o600 });
      fs.renameSync(draft, this.path(shelf, name));
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
    if (shelf !== "running") this.added += onDisk(content.length);
  }

  /** Stores content, and gives its id. */
  readonly keep = (bytes: Buffer, id = hashOf(bytes)): string => {
    const path = this.path("objects", id);
    // A fresh time shields it from another pie's pruning until something names it.
    if (fs.statSync(path, { throwIfNoEntry: false })?.size === bytes.length) touch(path);
    else this.write("objects", id, bytes);
    return id;
  };

  has(id: string): boolean {
    return fs.existsSync(this.path("objects", id));
  }

  /** Gives nothing for content that is missing or damaged. */
  content(id: string): Buffer | undefined {
    const bytes = this.read("objects", id);
    return bytes && hashOf(bytes) === id ? bytes : undefined;
  }

  checkpoint(id: string): Checkpoint | undefined {
    return parsed(this.read("records", id));
  }

  save(id: string, checkpoint: Checkpoint): void {
    this.write("records", id, JSON.stringify(checkpoint));
  }
}

/** Files take up whole blocks. */
export const onDisk = (bytes: number): number => Math.ceil(bytes / 4096) * 4096;

export const touch = (path: string): void => fs.utimesSync(path, new Date(), new Date());

/** A file that a power cut emptied counts as missing. */
export function parsed<T>(json: Buffer | string | undefined): T | undefined {
  try {
    return json && JSON.parse(json.toString());
  } catch {
    return undefined;
  }
}
