import { isAbsolute, resolve, sep } from "node:path";
import { type CallPart, callsOf, isObject, type Message, type Pie, type ToolMessage } from "@pie/kernel";
import type { Touched } from "./entries.ts";

/** Of each kind. Every summary stores the lists anew. */
const MAX_REMEMBERED = 500;

export interface Exchange {
  call: CallPart;
  result: ToolMessage;
  /** The file that the call named, from the working folder if it lies there. */
  path?: string;
}

/** Each call with its result. */
export function* exchanges(messages: readonly Message[], { cwd }: Pie): Generator<Exchange> {
  let calls: CallPart[] = [];
  for (const result of messages) {
    if (result.role === "assistant") calls = callsOf(result);
    if (result.role !== "tool") continue;
    const call = calls.find(({ id }) => id === result.callId);
    if (!call) continue;
    // A deferred tool's arguments lie one level down.
    const { path } = call.name !== result.name && isObject(call.args.args) ? call.args.args : call.args;
    yield { call, result, path: typeof path === "string" ? shortPath(path, cwd) : undefined };
  }
}

function shortPath(path: string, cwd: string): string {
  const whole = isAbsolute(path) || path.startsWith("~") ? path : resolve(cwd, path);
  return whole.startsWith(cwd + sep) ? whole.slice(cwd.length + 1) : whole;
}

/** The files that tools read and changed, with those that an earlier summary lists. */
export function touchedIn(messages: readonly Message[], pie: Pie): Touched {
  const earlier = messages.flatMap((message) => (message.role === "user" && message.touched) || []);
  const changed = new Set(earlier.flatMap((touched) => touched.changed));
  const read = new Set(earlier.flatMap((touched) => touched.read));
  const tools = pie.plugins.offered("tools");
  for (const { result, path } of exchanges(messages, pie)) {
    const effects = tools.get(result.name)?.declared.effects;
    const list = effects?.includes("write") ? changed : effects?.includes("read") ? read : undefined;
    if (!path || result.isError) continue;
    list?.delete(path);
    list?.add(path);
  }
  return {
    changed: [...changed].slice(-MAX_REMEMBERED),
    read: [...read].filter((path) => !changed.has(path)).slice(-MAX_REMEMBERED),
  };
}

/** As many as fit, the changed and the recent first. */
export function listTouched(touched: Touched, chars: number): string[] {
  let left = chars;
  return (["changed", "read"] as const).flatMap((kind) => {
    const paths = touched[kind];
    const shown = paths.toReversed().filter((path) => (left -= path.length + 2) >= 0);
    const more = shown.length < paths.length ? [`${paths.length - shown.length} more`] : [];
    return paths.length > 0 ? `Files ${kind}: ${[...shown, ...more].join(", ")}` : [];
  });
}
