import type { Step } from "../script.ts";

/** One API as the server speaks it. */
export interface WireFormat<Body> {
  /** Throws, with the real service's complaint, if that service would refuse the request. */
  check(body: Body): void;
  /** The reply as server-sent events. */
  encode(step: Step, turn: number, body: Body): string[];
  errorBody(message: string): object;
}

export function demand(holds: unknown, complaint: string): asserts holds {
  if (!holds) throw new Error(complaint);
}

export const sse = (data: unknown, event?: string): string =>
  `${event ? `event: ${event}\n` : ""}data: ${JSON.stringify(data)}\n\n`;

const MAGIC = { "image/png": "iVBORw0KGg", "image/jpeg": "/9j/", "image/gif": "R0lGOD", "image/webp": "UklGR" };

export const isImage = (mimeType: string, base64: string): boolean =>
  Object.entries(MAGIC).some(([type, start]) => type === mimeType && base64.startsWith(start));

export const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);
