/**
 * As much of `Headers` as the vendors' SDKs use to build a request. `bundle.inject` puts it in place of the global,
 * whose first use loads all of Node's `fetch`: 25 ms and 6 MB.
 */
export class Headers extends Map<string, string> {
  append(name: string, value: string): void {
    const earlier = this.get(name);
    this.set(name, earlier === undefined ? value : `${earlier}, ${value}`);
  }

  override set(name: string, value: string): this {
    return super.set(name.toLowerCase(), value);
  }

  override get(name: string): string | undefined {
    return super.get(name.toLowerCase());
  }

  override has(name: string): boolean {
    return super.has(name.toLowerCase());
  }

  override delete(name: string): boolean {
    return super.delete(name.toLowerCase());
  }
}
