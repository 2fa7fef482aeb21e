import { hash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import type { Pie } from "@pie/kernel";
import { attempt } from "@pie/kernel/node";
import { type Bundled, bundledIn } from "./bundled.ts";
import { claimsFolder } from "./claims.ts";
import { type Locked, readLockfile } from "./lockfile.ts";

/**
 * Where installed code lives, for the user and all projects: one folder for each exact package with its dependencies.
 * A folder appears whole, by a rename, and goes only when no lockfile names it and no running pie has claimed it.
 */
export class Shelf {
  readonly bundled: Map<string, Bundled>;
  readonly #pie: Pie;
  readonly #root: string;

  constructor(pie: Pie, bundled: Map<string, Bundled>) {
    this.bundled = bundled;
    this.#pie = pie;
    this.#root = join(pie.home, "packages");
  }

  static async open(pie: Pie): Promise<Shelf> {
    return new Shelf(pie, bundledIn((await pie.service("loader")).distribution));
  }

  /** A package that pie carries is always this pie's copy, whichever the lockfile was written with. */
  folderOf(name: string, locked: Locked): string {
    const { resolved, tree } = locked;
    const { version, integrity } = (resolved === "bundled" && this.bundled.get(name)) || locked;
    const nodes = Object.entries<Partial<Locked>>(tree ?? {}).map(([path, node]) =>
      [path, node.version, node.resolved, node.integrity].join(),
    );
    const fingerprint = hash("sha256", [name, version, resolved, integrity, ...nodes.sort()].join("\n"), "hex").slice(
      0,
      12,
    );
    return join(this.#root, "code", `${`${name}@${version}`.replace(/[^\w.@-]/g, "+")}-${fingerprint}`);
  }

  /** A private folder in which to put one together. */
  stage(): string {
    mkdirSync(join(this.#root, "staging"), { recursive: true });
    const staged = mkdtempSync(join(this.#root, "staging", `${process.pid}-`));
    this.#pie.onUnload(() => rmSync(staged, { recursive: true, force: true }));
    return staged;
  }

  /** What is there already stays if it `serves`: a second install may just have put the same there. */
  put(staged: string, folder: string, serves: () => boolean): void {
    mkdirSync(join(this.#root, "code"), { recursive: true });
    try {
      renameSync(staged, folder);
    } catch (error) {
      if (!existsSync(folder)) throw error;
      if (serves()) return;
      this.#discard(folder);
      renameSync(staged, folder);
    }
  }

  #discard(folder: string): void {
    // An index may name it.
    rmSync(join(this.#root, "index"), { recursive: true, force: true });
    renameSync(folder, join(this.stage(), "gone"));
  }

  /** Notes a .pie folder whose lockfile counts when sweeping. */
  remember(owner: string): void {
    mkdirSync(join(this.#root, "owners"), { recursive: true });
    writeFileSync(join(this.#root, "owners", hash("sha256", owner, "hex").slice(0, 16)), owner);
  }

  /** Deletes what nobody needs. It only saves space, so it gives up at the first doubt. */
  sweep(): void {
    attempt(() => {
      const shelved = pathsIn(join(this.#root, "code"));
      // Claims are read first: an install drops its claim only after it has written the lockfile.
      const needed = new Set(this.#claimed());
      for (const owner of [
        this.#pie.home,
        ...pathsIn(join(this.#root, "owners")).map((path) => readFileSync(path, "utf8")),
      ]) {
        for (const [name, locked] of Object.entries(readLockfile(owner)))
          needed.add(basename(this.folderOf(name, locked)));
      }
      for (const folder of shelved) if (!needed.has(basename(folder))) this.#discard(folder);
      for (const path of [...pathsIn(join(this.#root, "staging")), ...pathsIn(claimsFolder(this.#pie))]) {
        if (!isRunning(path)) rmSync(path, { recursive: true, force: true });
      }
    });
  }

  #claimed(): string[] {
    const others = pathsIn(claimsFolder(this.#pie)).filter((path) => isRunning(path) && pidOf(path) !== process.pid);
    return others.flatMap((path) => attempt(() => readFileSync(path, "utf8").split("\n")) ?? []);
  }
}

/** The package itself, inside its folder on the shelf. */
export const packageIn = (folder: string, name: string): string => join(folder, "node_modules", name);

const pathsIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
const pidOf = (path: string): number => Number.parseInt(basename(path), 10);

function isRunning(path: string): boolean {
  try {
    return process.kill(pidOf(path), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
