import type { Conversation, Model } from "@pie/kernel";

export interface Credentials {
  /** The key for the model's server, or nothing if that needs none. */
  keyFor(model: Model): Promise<string | undefined>;
  /** Names of the environment variables that hold keys, which no command should inherit. */
  secretVariables(): string[];
  /** The text with every known key hidden. */
  redact(text: string): string;
  /** The same for a text that comes in pieces, which may split a key. Say which piece is the last. */
  redactor(): (piece: string, last?: boolean) => string;
}

export interface Models {
  list(): Model[];
  /** The conversation's model, which is chosen now if it has none. */
  choose(conversation: Conversation): Model;
}

declare module "@pie/kernel" {
  interface Services {
    credentials: Credentials;
    models: Models;
  }
}
