import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { blame, type Kernel, type Pie, PieError, type PluginSource, report, type Static } from "@pie/kernel";
import { usageError } from "./arguments.ts";
import { CommonFlags } from "./flags.ts";
import { LOCKFILE, locate, pluginsIn, read, standIn } from "./locate.ts";
import type { Candidate, Found, Launcher, Loader } from "./services.ts";
import { OWN_SECTIONS, readSettings, type Settings } from "./settings.ts";
import { changeProject } from "./trust.ts";

const REMOTE = /^(npm:|git[:+@]|github:|https?:)/;
/** What `--no-builtin-extensions` keeps: the way from a command line to a model, and whatever guards it. */
const ESSENTIAL = /^(cli|headless|rpc|tui|models|http|retry|provider-.*|store|sessions|packages|sandbox|permissions)$/;

const loaders = new WeakMap<Pie["plugins"], Loader>();

export function loaderOf({ plugins }: Pie): Loader {
  const loader = loaders.get(plugins);
  if (loader) return loader;
  throw new PieError("missing_service", "This kernel was not started by the pie command.");
}

/** Gives the kernel its settings and its plugins, from the four sources in order. */
export class PluginLoader implements Loader {
  readonly version: string;
  readonly distribution: string;
  readonly code: Launcher["code"];
  readonly project: Loader["project"];
  readonly commonFlags = CommonFlags;
  readonly locate = locate;
  readonly #kernel: Kernel;
  readonly #flags: Static<typeof CommonFlags>;
  readonly #shipped: Candidate[];
  readonly #borrowed = new Map<string, Candidate>();
  #found: Found[] = [];

  constructor(launcher: Launcher, flags: Static<typeof CommonFlags>, project: Loader["project"]) {
    ({ version: this.version, distribution: this.distribution, code: this.code, kernel: this.#kernel } = launcher);
    this.project = project;
    this.#flags = flags;
    this.#shipped = launcher.shipped.map((path) => ({ ...locate(path, true), checked: true }));
    loaders.set(launcher.kernel.plugins, this);
  }

  readonly found = (): Found[] => this.#found;
  readonly settings = (): Record<string, unknown> => this.#kernel.launch.settings;
  readonly changeProject: Loader["changeProject"] = (work) => changeProject(this.#kernel, this.project, work);
  readonly read = (candidate: Candidate): Promise<PluginSource> => read(candidate, this.#kernel.plugins, this.code);

  readonly reload = async (): Promise<void> => {
    const kernel = this.#kernel;
    const folders = [kernel.home, ...(this.project.trusted ? [join(this.project.folder, ".pie")] : [])];
    const settings = await readSettings(folders);
    kernel.plugins.loadSeconds = settings.loadSeconds;
    const builtin = this.#shipped.map((plugin) => this.#label(plugin, "builtin", settings));
    // The installer is a plugin too, so the first time round those that ship with pie go in ahead of the rest.
    if (this.#found.length === 0) await this.#enforce(builtin, settings);

    const found = [...builtin];
    for (const [index, folder] of this.#flags["no-extensions"] ? [] : folders.entries()) {
      const installer = existsSync(join(folder, LOCKFILE)) ? await kernel.optional("installer") : undefined;
      const here = [...((await installer?.installed(folder)) ?? []), ...pluginsIn(join(folder, "extensions"))];
      found.push(...here.map((plugin) => this.#label(plugin, index === 0 ? "global" : "project", settings)));
    }
    found.push(...(await this.#named(settings)));
    await this.#enforce(found, settings);
    this.#reportProblems(settings);
  };

  #label(plugin: Candidate, source: Found["source"], { extensions }: Settings): Found {
    const dropped = source === "builtin" && this.#flags["no-builtin-extensions"] && !ESSENTIAL.test(plugin.name);
    return { ...plugin, source, enabled: !dropped && extensions[plugin.name]?.enabled !== false, hidden: false };
  }

  /** Those of the command line. One that is named itself runs even if settings disable it. */
  async #named(settings: Settings): Promise<Found[]> {
    const { extension = [], "extension-path": folders = [] } = this.#flags;
    const existing = (given: string): string => {
      const path = resolve(this.#kernel.cwd, given);
      if (existsSync(path)) return path;
      throw usageError(
        `There is no plugin at ${path}.`,
        "--extension takes a .ts file, a package's folder or npm:name.",
      );
    };
    const inFolder = (path: string): Candidate[] => (locate(path).defect ? pluginsIn(path) : [locate(path)]);
    const named = folders
      .map(existing)
      .flatMap(inFolder)
      .map((plugin) => this.#label(plugin, "configured", settings));
    for (const given of extension) {
      if (REMOTE.test(given) && !this.#borrowed.has(given)) {
        this.#borrowed.set(given, await (await this.#kernel.service("installer")).borrow(given));
      }
      named.push({
        ...(this.#borrowed.get(given) ?? locate(existing(given))),
        source: "configured",
        enabled: true,
        hidden: false,
      });
    }
    const twice = named.find(({ name, path }) => named.some((other) => other.name === name && other.path !== path));
    if (twice) throw usageError(`Two plugins on the command line are named ${twice.name}.`, "Rename one of them.");
    return named;
  }

  async #enforce(found: Found[], settings: Settings): Promise<void> {
    const kernel = this.#kernel;
    const latest = new Map(found.map((plugin) => [plugin.name, plugin]));
    const running = new Map(kernel.plugins.sources.map((source) => [source.path, source]));
    const sources: PluginSource[] = [];
    for (const plugin of latest.values()) {
      if (!plugin.enabled) continue;
      // Shipped and installed code never changes in place; anything else may have been edited.
      const fixed = plugin.source === "builtin" || plugin.path.startsWith(join(kernel.home, "packages"));
      const source = (fixed && running.get(plugin.path)) || (await this.#readOrStandIn(plugin));
      if (source.manifest.settings && plugin.name in settings.values)
        settings.check(plugin.name, source.manifest.settings);
      sources.push(source);
    }
    kernel.launch.settings = settings.values;
    this.#found = found.map((plugin) => ({ ...plugin, hidden: latest.get(plugin.name) !== plugin }));
    await kernel.plugins.set(sources);
  }

  #readOrStandIn(plugin: Candidate): Promise<PluginSource> {
    return this.read(plugin).catch((failure: unknown) => {
      report(this.#kernel, blame(failure));
      return standIn(plugin, failure);
    });
  }

  #reportProblems({ values, extensions }: Settings): void {
    const kernel = this.#kernel;
    for (const problem of kernel.plugins.problems()) report(kernel, problem);
    const known = [...OWN_SECTIONS, ...this.#found.map(({ name }) => name)];
    const strays = [...Object.keys(values), ...Object.keys(extensions)].filter((key) => !known.includes(key));
    for (const stray of strays) {
      const meant = known.find((name) => name.toLowerCase() === stray.toLowerCase());
      if (meant) throw new PieError("invalid_settings", `settings.json has "${stray}" where it must have "${meant}".`);
    }
    if (strays.length === 0 || this.#flags["no-extensions"]) return;
    kernel.show({
      type: "notice",
      level: "warning",
      text: `The settings name no plugin that is here: ${strays.join(", ")}.`,
    });
  }
}
