import type { Model } from "@pie/kernel";

export interface Credentials {
  /** The key for the model's server, or nothing if that needs none. */
  keyFor(model: Model): Promise<string | undefined>;
  /** Names of the environment variables that hold keys, which no command should inherit. */
  secretVariables(): string[];
  /** The text with every known key hidden. */
  redact(text: string): string;
}

declare module "@pie/kernel" {
  interface Services {
    credentials: Credentials;
  }
}
