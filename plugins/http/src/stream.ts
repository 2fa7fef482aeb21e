import type { IncomingMessage } from "node:http";
import { isObject, PieError } from "@pie/kernel";
import { createParser } from "eventsource-parser";
import { refusal } from "./refusal.ts";
import type { Meaning } from "./service.ts";

const MAX_STREAM_MB = 512;
const MAX_ERROR_CHARS = 20_000;
/** A response that ends soon after its last event leaves its connection fit for the next request. */
const END_GRACE_MS = 100;
/** How long usage figures are awaited once the reply is whole. */
const TRIMMINGS_MS = 10_000;

interface Options<Event> {
  url: string;
  signal: AbortSignal;
  firstEventSeconds: number;
  idleSeconds: number;
  onEvent: (event: Event) => Meaning;
  /** Some servers quote the key that they refuse. */
  redact: (text: string) => string;
}

export async function streamEvents<Event>(
  send: (signal: AbortSignal) => Promise<IncomingMessage>,
  options: Options<Event>,
): Promise<void> {
  const { url, signal, firstEventSeconds, idleSeconds } = options;
  const { host } = new URL(url);
  const stop = new AbortController();
  const abort = (): void => stop.abort(signal.reason);
  const timeOut = (seconds: number, what: string, setting: string): NodeJS.Timeout =>
    setTimeout(() => {
      const hint = `To wait longer, set http.${setting} in settings.json.`;
      stop.abort(new PieError("timeout", `${host} ${what} for ${seconds} s.`, { hint }));
    }, seconds * 1000);

  signal.throwIfAborted();
  signal.addEventListener("abort", abort);
  const first = timeOut(firstEventSeconds, "did not start its reply", "firstEventSeconds");
  let idle: NodeJS.Timeout | undefined;
  try {
    await read(await send(stop.signal), host, options, () => {
      clearTimeout(first);
      idle = idle?.refresh() ?? timeOut(idleSeconds, "sent nothing new", "idleSeconds");
    });
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    clearTimeout(first);
    clearTimeout(idle);
    signal.removeEventListener("abort", abort);
  }
}

async function read<Event>(
  response: IncomingMessage,
  host: string,
  { onEvent, redact }: Options<Event>,
  onProgress: () => void,
): Promise<void> {
  const { statusCode: status = 0, headers } = response;
  const seen = { events: 0, chars: 0, start: "", progress: false, whole: false, done: false };
  const parser = createParser({
    onEvent({ data, event: name }) {
      if (seen.done || !data) return;
      seen.events++;
      const meaning = data === "[DONE]" ? "done" : onEvent(parseEvent(host, data, name, redact) as Event);
      seen.progress ||= meaning === "progress";
      seen.done = meaning === "done";
      seen.whole ||= seen.done || meaning === "whole";
    },
  });
  const decoder = new TextDecoder();
  const timers: Partial<Record<"whole" | "done", NodeJS.Timeout>> = {};
  try {
    for await (const bytes of response) {
      const text = decoder.decode(bytes, { stream: true });
      if (seen.events === 0 && seen.chars < MAX_ERROR_CHARS) seen.start += text;
      seen.chars += text.length;
      if (seen.chars > MAX_STREAM_MB << 20)
        throw new PieError("rejected", `${host} sent more than ${MAX_STREAM_MB} MB.`);
      if (status === 200) parser.feed(text);
      else if (seen.chars > MAX_ERROR_CHARS) break;
      if (seen.progress) onProgress();
      seen.progress = false;
      if (seen.whole) timers.whole ??= setTimeout(() => response.destroy(), TRIMMINGS_MS);
      if (seen.done) timers.done ??= setTimeout(() => response.destroy(), END_GRACE_MS);
    }
  } catch (cause) {
    if (cause instanceof PieError || cause instanceof TypeError) throw cause;
    if (!seen.whole && status === 200)
      throw new PieError("network", `${host} closed the connection in mid-reply.`, { cause });
  } finally {
    Object.values(timers).forEach(clearTimeout);
  }
  const isStream = seen.events > 0 || headers["content-type"]?.includes("event-stream") || !seen.start;
  if (status === 200 && !seen.whole) parser.feed("\n\n");
  if (status !== 200 || !isStream) throw refusal(host, status, redact(seen.start), headers);
}

function parseEvent(host: string, data: string, name: string | undefined, redact: (text: string) => string): unknown {
  let event: unknown;
  try {
    event = JSON.parse(data);
  } catch {
    if (name !== "error") throw new PieError("cut_off", `${host} sent a broken event: ${redact(data).slice(0, 80)}`);
  }
  if (name === "error" || !isObject(event) || event.error || event.object === "error")
    throw refusal(host, undefined, redact(data));
  return event;
}
