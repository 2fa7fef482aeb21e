import type { IncomingMessage } from "node:http";
import { isObject, PieError } from "@pie/kernel";
import { createParser } from "eventsource-parser";
import { refusal } from "./refusal.ts";
import type { Meaning } from "./service.ts";

const MAX_STREAM_MB = 512;
const MAX_ERROR_CHARS = 20_000;
/** A response that ends soon after its last event leaves its connection fit for the next request. */
const END_GRACE_MS = 100;

interface Options<Event> {
  url: string;
  signal: AbortSignal;
  firstEventSeconds: number;
  idleSeconds: number;
  onEvent: (event: Event) => Meaning;
}

export async function streamEvents<Event>(
  send: (signal: AbortSignal) => Promise<IncomingMessage>,
  { url, signal, firstEventSeconds, idleSeconds, onEvent }: Options<Event>,
): Promise<void> {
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
    await read(await send(stop.signal), host, onEvent, () => {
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
  onEvent: (event: Event) => Meaning,
  onProgress: () => void,
): Promise<void> {
  const { statusCode: status = 0, headers } = response;
  const seen = { events: 0, chars: 0, start: "", progress: false, done: false };
  const parser = createParser({
    onEvent({ data, event: name }) {
      if (seen.done || !data) return;
      seen.events++;
      const meaning = data === "[DONE]" ? "done" : onEvent(parseEvent(host, data, name) as Event);
      seen.progress ||= meaning === "progress";
      seen.done = meaning === "done";
    },
  });
  const decoder = new TextDecoder();
  let grace: NodeJS.Timeout | undefined;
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
      if (seen.done) grace ??= setTimeout(() => response.destroy(), END_GRACE_MS);
    }
  } catch (cause) {
    if (cause instanceof PieError || cause instanceof TypeError) throw cause;
    if (!seen.done && status === 200)
      throw new PieError("network", `${host} closed the connection in mid-reply.`, { cause });
  } finally {
    clearTimeout(grace);
  }
  const isStream = seen.events > 0 || headers["content-type"]?.includes("event-stream") || !seen.start;
  if (status === 200) parser.feed("\n\n");
  if (status !== 200 || !isStream) throw refusal(host, status, seen.start, headers);
}

function parseEvent(host: string, data: string, name?: string): unknown {
  let event: unknown;
  try {
    event = JSON.parse(data);
  } catch {
    if (name !== "error") throw new PieError("cut_off", `${host} sent a broken event: ${data.slice(0, 80)}`);
  }
  if (name === "error" || !isObject(event) || event.error || event.object === "error")
    throw refusal(host, undefined, data);
  return event;
}
