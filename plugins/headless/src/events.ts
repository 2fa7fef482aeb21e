import { type Event, isObject } from "@pie/kernel";

const MAX_CHARS = 2000;

/** The event with long tool output cut. Whatever holds a cut string says so, with its full length. */
export function compact(event: Event): unknown {
  if (event.type.startsWith("tool_execution")) return cut(event);
  return event.type === "message_end" && event.message.role === "tool" ? cut(event) : event;
}

function cut(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(cut);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
    if (typeof item !== "string" || item.length <= MAX_CHARS) return [[key, cut(item)]];
    return [
      [key, item.slice(0, MAX_CHARS).toWellFormed()],
      ["truncated", true],
      ["fullLength", item.length],
    ];
  });
  return Object.fromEntries(entries);
}
