import type { IncomingHttpHeaders } from "node:http";

/** How long the server asks us to wait: in milliseconds, in seconds or until a date. Anything else says nothing. */
export function retryAfterMs(headers: IncomingHttpHeaders): number | undefined {
  const after = headers["retry-after"] || undefined;
  const until = after?.includes("GMT") ? Math.max(0, Date.parse(after) - Date.now()) : Number.NaN;
  return [Number(headers["retry-after-ms"] || undefined), Number(after) * 1000, until].find((ms) => ms >= 0);
}
