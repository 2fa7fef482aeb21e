import { text } from "node:stream/consumers";
import type {} from "@pie/http";
import type { Pie } from "@pie/kernel";
import type { Site } from "../places/site.ts";
import { type Address, labelOf, parseAddress } from "./address.ts";
import { downloadsIn, type Registry, SOURCES } from "./registries.ts";

const LISTING_MS = 5000;

/** The hosts that git and the package managers name. Each is asked once, and only until the wanted host turns up. */
export class ReportedHosts {
  readonly #pie: Pie;
  readonly #site: Site;
  readonly #registries = new Map<string, Promise<Registry[]>>();
  /** The listings of the registries that have been reached, and once read, where each sends its downloads. */
  readonly #listings = new Map<string, Promise<string[]> | undefined>();

  constructor(pie: Pie, site: Site) {
    [this.#pie, this.#site] = [pie, site];
  }

  async has(address: Address): Promise<boolean> {
    const isWanted = (url: string): boolean => labelFor(url) === labelOf(address);
    for (const source of Object.keys(SOURCES)) {
      const found = (await this.#from(source)).filter(({ url }) => isWanted(url));
      for (const { listing } of found) if (listing) this.#listings.set(listing, this.#listings.get(listing));
      if (found.length > 0) return true;
    }
    for (const [listing, read = this.#downloads(listing)] of this.#listings) {
      this.#listings.set(listing, read);
      if ((await read).some(isWanted)) return true;
    }
    return false;
  }

  /** Every host, with the tool that names it. It uses no network. */
  async all(): Promise<{ host: string; source: string }[]> {
    const lists = Object.keys(SOURCES).map(async (source) => {
      const hosts = new Set((await this.#from(source)).flatMap(({ url }) => labelFor(url) ?? []));
      return [...hosts].map((host) => ({ host, source }));
    });
    return (await Promise.all(lists)).flat();
  }

  #from(source: string): Promise<Registry[]> {
    const found = this.#registries.get(source) ?? Promise.resolve(SOURCES[source]?.(this.#site) ?? []);
    this.#registries.set(source, found);
    return found;
  }

  async #downloads(listing: string): Promise<string[]> {
    try {
      const http = await this.#pie.service("http");
      return downloadsIn(await text(await http.request(listing, { signal: AbortSignal.timeout(LISTING_MS) })));
    } catch (error) {
      // The download host is then asked about like any other.
      this.#pie.log(error);
      return [];
    }
  }
}

function labelFor(url: string): string | undefined {
  const address = parseAddress(url);
  return address && labelOf(address);
}
