import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Pie, PieError } from "@pie/kernel";
import { fitsKernel, KERNEL_VERSION } from "@pie/kernel/node";
import pacote from "pacote";
import { rsort, satisfies } from "semver";
import { type Bundled, isOurScope } from "../bundled.ts";
import { claim } from "../claims.ts";
import type { Locked } from "../lockfile.ts";
import { packageIn, Shelf } from "../shelf.ts";
import { originOf, parseSource, type Source, sourceText } from "../source.ts";
import type { Allowance } from "./allowance.ts";
import { intactContents, recordContents } from "./contents.ts";
import type { Wanted } from "./dependencies.ts";
import { explain } from "./failure.ts";
import { hasOwnRegistry, type NpmOptions, npmOptions } from "./npm-options.ts";
import { dependenciesOf, kernelRangeOf, type PackageJson } from "./package-json.ts";
import { runScripts, type Scripted, scriptedIn } from "./scripts.ts";
import { unpack } from "./unpack.ts";

/** A package on the shelf. No lockfile names it yet. */
export interface Fetched {
  name: string;
  path: string;
  locked: Locked;
  /** The packages in it whose install scripts were not run. */
  unscripted: string[];
}

export interface FetcherOptions {
  /** The .pie folder that it is for. */
  owner: string;
  allowance: Allowance;
}

/** Brings packages onto the shelf. */
export class Fetcher {
  readonly shelf: Shelf;
  readonly allowance: Allowance;
  readonly #pie: Pie;
  readonly #options: FetcherOptions;
  readonly #npm: NpmOptions;
  readonly #bundled: Map<string, Bundled>;

  private constructor(pie: Pie, options: FetcherOptions, npm: NpmOptions, shelf: Shelf) {
    this.shelf = shelf;
    this.allowance = options.allowance;
    this.#pie = pie;
    this.#options = options;
    this.#npm = npm;
    this.#bundled = shelf.bundled;
  }

  static async open(pie: Pie, options: FetcherOptions): Promise<Fetcher> {
    const npm = await npmOptions(pie, options.owner === pie.home ? undefined : dirname(options.owner));
    return new Fetcher(pie, options, npm, await Shelf.open(pie));
  }

  /** The newest that the source has. */
  fetch(source: Source): Promise<Fetched> {
    return this.#explained(this.#shown(source), () => this.#shelve(source));
  }

  /** Exactly what a lockfile names. */
  restore(name: string, locked: Locked): Promise<Fetched> {
    return this.#explained(`${name} ${locked.version}`, async () => {
      const folder = this.shelf.folderOf(name, locked);
      claim(this.#pie, [folder]);
      const ready = this.#ifReady(folder, name, locked);
      if (ready) return ready;
      const source = parseSource(
        locked.resolved?.startsWith("git") ? locked.resolved : locked.source,
        this.#options.owner,
      );
      return this.#shelve(source.kind === "npm" ? { ...source, range: locked.version } : source, { name, locked });
    });
  }

  /** Its package.json, with nothing installed. */
  describe(source: Source): Promise<PackageJson> {
    return this.#explained(this.#shown(source), async () => {
      const manifest: unknown = await pacote.manifest(this.#specOf(source, false), {
        ...this.#npm,
        fullMetadata: true,
      });
      return manifest as PackageJson;
    });
  }

  #explained<T>(what: string, work: () => Promise<T>): Promise<T> {
    return work().catch((cause: unknown) => Promise.reject(explain(what, cause)));
  }

  #shown(source: Source): string {
    return "path" in source ? source.path : sourceText(source, this.#pie.home);
  }

  #isBundled(source: Source): boolean {
    return source.kind === "npm" && isOurScope(source.name) && !hasOwnRegistry(this.#npm);
  }

  /** With `anyVersion`, a bundled package is taken as this pie has it, since no other can be had. */
  #specOf(source: Source, anyVersion: boolean): string {
    if (source.kind !== "npm") return "url" in source ? source.url : `file:${source.path}`;
    if (!this.#isBundled(source)) return `${source.name}@${source.range}`;
    const carried = this.#bundled.get(source.name);
    if (!carried)
      throw new PieError("package_not_found", "pie has no such plugin.", {
        hint: "`pie search` lists those that it has.",
      });
    if (anyVersion || source.range === "latest" || satisfies(carried.version, source.range))
      return `file:${carried.file}`;
    throw new PieError("version_not_found", `this pie carries only version ${carried.version}.`);
  }

  async #shelve(source: Source, pin?: { name: string; locked: Locked }): Promise<Fetched> {
    const bundled = this.#isBundled(source);
    if (!bundled) this.#pie.show({ type: "notice", level: "info", text: `Fetching ${this.#shown(source)}` });
    const staged = this.shelf.stage();
    const unpacked = join(staged, "unpacked");
    const integrity = bundled ? undefined : pin?.locked.integrity;
    const job = { kind: source.kind, spec: this.#specOf(source, Boolean(pin)), folder: unpacked, integrity };
    const asked = pin?.locked.source ?? sourceText(source, this.#options.owner);
    const { got, json, unprepared } = await unpack(job, {
      mayPrepare: (name) => this.allowance.allows(name, originOf(asked, this.#options.owner)),
      pie: this.#pie,
      npm: this.#npm,
      bundled: this.#bundled,
    });
    const expected = pin?.name ?? (source.kind === "npm" ? source.name : json.name);
    if (json.name !== expected) throw new PieError("invalid_package", `it calls itself ${json.name}.`);
    if ("url" in source && isOurScope(json.name) && !hasOwnRegistry(this.#npm))
      throw new PieError(
        "invalid_package",
        `it calls itself ${json.name}, and the @pie scope is for pie's own packages.`,
      );
    await this.#checkKernel(source, json);

    const wanted = dependenciesOf(json);
    if (wanted) this.#pie.show({ type: "notice", level: "info", text: `Installing the dependencies of ${json.name}` });
    const tree = wanted && (await this.#installBeside(staged, { wanted, locked: pin?.locked.tree }));
    const place = packageIn(staged, json.name);
    rmSync(place, { recursive: true, force: true });
    mkdirSync(dirname(place), { recursive: true });
    renameSync(unpacked, place);

    // A commit pins a git source; packing it need not give the same bytes twice.
    const pinned =
      source.kind === "git"
        ? { resolved: got.resolved }
        : { resolved: bundled ? "bundled" : undefined, integrity: String(got.integrity) };
    const locked = pin?.locked ?? {
      source: asked,
      version: json.version,
      ...pinned,
      tree,
    };
    const folder = this.shelf.folderOf(json.name, locked);
    claim(this.#pie, [folder]);
    const fetched = this.#ifReady(folder, json.name, locked) ?? (await this.#put(staged, json.name, locked));
    return unprepared ? { ...fetched, unscripted: [...new Set([json.name, ...fetched.unscripted])] } : fetched;
  }

  /** Arborist is large, and most plugins are one bundle that needs nothing. */
  async #installBeside(folder: string, needs: { wanted: Wanted; locked?: Locked["tree"] }): Promise<Locked["tree"]> {
    const { installDependencies } = await import("./dependencies.ts");
    return installDependencies(folder, needs, this.#npm, this.#bundled);
  }

  async #checkKernel(source: Source, json: PackageJson): Promise<void> {
    const range = kernelRangeOf(json);
    if (await fitsKernel(range)) return;
    let hint = "Ask its author for a version that fits, or update pie.";
    if (source.kind === "npm") {
      const { versions } = await pacote.packument(source.name, { ...this.#npm, fullMetadata: true });
      const fits = (version: string): boolean =>
        satisfies(KERNEL_VERSION, kernelRangeOf(versions[version] as PackageJson) ?? "");
      const [best] = rsort(
        Object.keys(versions).filter((version) => "pie" in Object(versions[version]) && fits(version)),
      );
      if (best) hint = `Version ${best} fits: pie install npm:${source.name}@${best}`;
    }
    throw new PieError(
      "wrong_kernel",
      `version ${json.version} needs kernel ${range}, and this is ${KERNEL_VERSION}.`,
      { hint },
    );
  }

  #scripted(folder: string, name: string, locked: Locked): { allowed: Scripted[]; others: Scripted[] } {
    const all = scriptedIn(folder, { name, origin: originOf(locked.source, this.#options.owner) }, locked);
    const allowed = all.filter((each) => this.allowance.allows(each.name, each.origin));
    return { allowed, others: all.filter((each) => !allowed.includes(each)) };
  }

  /** What is on the shelf, if that is whole and has no script left to run. */
  #ifReady(folder: string, name: string, locked: Locked): Fetched | undefined {
    const contents = intactContents(folder);
    if (!contents) return undefined;
    const isWaiting = ({ path }: Scripted): boolean => !contents.scriptsRun.includes(path);
    const { allowed, others } = this.#scripted(folder, name, locked);
    if (allowed.some(isWaiting)) return undefined;
    return { name, path: packageIn(folder, name), locked, unscripted: namesOf(others.filter(isWaiting)) };
  }

  /** Scripts run before the folder is in use, so one that fails half-way spoils nothing. */
  async #put(staged: string, name: string, locked: Locked): Promise<Fetched> {
    const folder = this.shelf.folderOf(name, locked);
    const { allowed, others } = this.#scripted(staged, name, locked);
    await runScripts(this.#pie, staged, allowed);
    recordContents(
      staged,
      allowed.map(({ path }) => path),
    );
    this.shelf.put(staged, folder, () => this.#ifReady(folder, name, locked) !== undefined);
    return { name, path: packageIn(folder, name), locked, unscripted: namesOf(others) };
  }
}

const namesOf = (packages: Scripted[]): string[] => [...new Set(packages.map(({ name }) => name))];
