import { isObject } from "@pie/kernel";
import type { Catalog } from "./catalog.ts";
import { OTHER_KEY_VARIABLES, vendorProfiles } from "./vendors.ts";

/** Anything shorter is a stand-in such as "none", and hiding it would mangle ordinary text. */
const SHORTEST_KEY = 12;
const STAND_IN = /no-key|not-(needed|required)/i;

/** Every key that pie knows of, and how it is kept out of conversations and logs. */
export class Secrets {
  readonly variables: string[];
  /** What stands in for each key, longest key first. */
  readonly #marks: [key: string, mark: string][];

  constructor({ profiles, models, env }: Catalog) {
    const named = [...profiles.values(), ...Object.values(vendorProfiles(env))].flatMap(
      (profile) => profile.apiKeyEnv ?? [],
    );
    this.variables = [...new Set([...named, ...OTHER_KEY_VARIABLES])];
    const keys = this.variables.map((name): [string | undefined, string] => [env[name], name]);
    for (const [name, { apiKey }] of profiles) {
      const headers = models.flatMap((model) => (model.provider === name ? Object.entries(model.headers ?? {}) : []));
      const inHeaders = headers.filter(([header]) => /auth|key|token|secret/i.test(header));
      for (const key of [apiKey, ...inHeaders.map(([, value]) => value.replace(/^Bearer /i, ""))])
        keys.push([key, name]);
    }
    this.#marks = keys
      .map(([key = "", name]): [string, string] => [key.trim(), `[redacted:${name}]`])
      .filter(([key]) => key.length >= SHORTEST_KEY && !STAND_IN.test(key))
      .sort(([a], [b]) => b.length - a.length);
  }

  /** The same data with every key hidden. */
  hide<T>(value: T): T {
    if (this.#marks.length === 0) return value;
    if (typeof value === "string")
      return this.#marks.reduce((text, [key, mark]) => text.replaceAll(key, () => mark), value as string) as T;
    if (Array.isArray(value)) return value.map((item: unknown) => this.hide(item)) as T;
    return isObject(value)
      ? (Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.hide(item)])) as T)
      : value;
  }

  /** For text that comes in pieces: the end of each is held back while it could be the start of a key. */
  hider(): (piece: string, last?: boolean) => string {
    let held = "";
    return (piece, last) => {
      const text = this.hide(held + piece);
      let safe = last ? text.length : Math.max(0, text.length - (this.#marks[0]?.[0].length ?? 0));
      while (safe < text.length && !this.#marks.some(([key]) => key.startsWith(text.slice(safe)))) safe++;
      held = text.slice(safe);
      return text.slice(0, safe);
    };
  }

  markIn(value: unknown): string | undefined {
    const text = this.#marks.length > 0 ? JSON.stringify(value) : "";
    return this.#marks.find(([, mark]) => text.includes(mark))?.[1];
  }
}
