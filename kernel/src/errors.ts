export interface ErrorDetails {
  /** What the user can do about it. */
  hint?: string;
  /** The plugin that raised it; the kernel fills this in. */
  plugin?: string;
  /** How long the server asked us to wait. */
  retryAfterMs?: number;
}

export type ErrorData = ErrorDetails & { code: string; message: string };

/** A failure that is expected and explained. Anything else that a plugin throws is treated as its bug. */
export class PieError extends Error {
  readonly code: string;
  readonly details: ErrorDetails;

  constructor(code: string, message: string, { cause, ...details }: ErrorDetails & { cause?: unknown } = {}) {
    super(message, { cause });
    this.code = code;
    this.details = details;
  }

  toJSON(): ErrorData {
    return { code: this.code, message: this.message, ...this.details };
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Whatever was thrown, as a PieError that names the plugin it came from. */
export function blame(error: unknown, plugin?: string): PieError {
  if (error instanceof PieError) {
    error.details.plugin ??= plugin;
    return error;
  }
  if (!plugin) return new PieError("internal", messageOf(error), { cause: error });
  return new PieError("plugin_failed", `The ${plugin} plugin failed: ${messageOf(error)}`, { plugin, cause: error });
}
