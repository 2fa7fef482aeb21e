import type { Pie } from "@pie/kernel";
import type { Store } from "@pie/store";

/** Fetched once: `effectsOf` cannot wait for a service, and nothing may come between reading a file and replacing it. */
export let store: Store;

export async function connectStore(pie: Pie): Promise<void> {
  store = await pie.service("store");
}
