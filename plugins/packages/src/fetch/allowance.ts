/**
 * Whose install scripts may run. A name is only the package's own claim unless a registry vouches for it, so what is
 * remembered for any other package names its origin too.
 */
export class Allowance {
  /** What this command's flags let run, in the form in which it is remembered. */
  readonly used = new Set<string>();
  readonly #remembered: string[];
  readonly #given: string[];

  constructor(remembered: string[], given: string[]) {
    this.#remembered = remembered;
    this.#given = given;
  }

  allows(name: string, origin?: string): boolean {
    const key = origin ? `${name}@${origin.replace(/#.*/, "")}` : name;
    if (this.#given.includes(name)) this.used.add(key);
    return this.used.has(key) || this.#remembered.includes(key);
  }
}
