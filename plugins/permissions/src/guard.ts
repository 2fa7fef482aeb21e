import type { Pie } from "@pie/kernel";
import type { Child } from "@pie/shell";
import { Hosts } from "./hosts/hosts.ts";
import { Places } from "./places/places.ts";
import { findSite, type Site } from "./places/site.ts";
import type { Restriction } from "./policy.ts";
import { Rulebook } from "./rulebook.ts";
import { Flags } from "./settings.ts";

/** All that follows from the settings. */
export type InForce = { site: Site; book: Rulebook; places: Places; hosts: Hosts };

/** The plugin's state, which the gate, the service and the command share. */
export class Guard {
  yolo: boolean;
  /** The user has been told of --yolo. */
  announced = false;
  readonly restrictions = new Set<Restriction>();
  readonly processes = new Set<Promise<Child>>();
  readonly #pie: Pie;
  #site?: Promise<Site>;
  #loaded?: { revision: number; inForce: Promise<InForce> };

  constructor(pie: Pie) {
    this.#pie = pie;
    this.yolo = pie.flags(Flags).yolo ?? false;
  }

  /** Settings are read again when plugins are. */
  inForce(): Promise<InForce> {
    const { revision } = this.#pie.plugins;
    if (this.#loaded?.revision !== revision) this.#loaded = { revision, inForce: this.#load() };
    return this.#loaded.inForce;
  }

  async #load(): Promise<InForce> {
    const pie = this.#pie;
    const site = await (this.#site ??= findSite(pie));
    const book = await Rulebook.load(pie, site);
    return { site, book, places: new Places(pie, site, book), hosts: new Hosts(pie, site, book) };
  }
}

const guards = new WeakMap<Pie["plugins"], Guard>();

export function guardOf(pie: Pie): Guard {
  const guard = guards.get(pie.plugins) ?? new Guard(pie);
  guards.set(pie.plugins, guard);
  return guard;
}
