import type { OpenPart, Reply } from "@pie/kernel";

type CallPart = Extract<OpenPart, { type: "toolCall" }>;
/** With how far its JSON has got. */
type OpenCall = { part: CallPart; depth: number; inString: boolean; escaped: boolean; whole: boolean };

interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | object | null } | null;
}

/** Puts tool calls together from their deltas. Compatible servers leave out, repeat or change any field of those. */
export class CallAccumulator {
  readonly #reply: Reply;
  readonly #byIndex = new Map<number, OpenCall>();
  readonly #calls: OpenCall[] = [];

  constructor(reply: Reply) {
    this.#reply = reply;
  }

  add({ index, id, function: called }: CallDelta): void {
    const given = called?.arguments ?? "";
    const args = typeof given === "string" ? given : JSON.stringify(given);
    const name = called?.name ?? "";
    let call =
      index == null
        ? (this.#calls.findLast(({ part }) => part.id === id) ?? this.#calls.at(-1))
        : this.#byIndex.get(index);
    // Some servers end with the whole call once more.
    if (call?.whole && id && id === call.part.id && args === call.part.text) return;
    if (!call || startsAnother(call, id ?? "", name, args)) call = this.#open();
    if (index != null) this.#byIndex.set(index, call);
    call.part.id ||= id ?? "";
    call.part.name ||= name;
    follow(call, args);
    this.#reply.append(call.part, args);
  }

  #open(): OpenCall {
    const part = this.#reply.open<CallPart>({ type: "toolCall", id: "", name: "", text: "" });
    const call = { part, depth: 0, inString: false, escaped: false, whole: false };
    this.#calls.push(call);
    return call;
  }
}

/** A new id or a repeated name means nothing while the arguments are unfinished. */
function startsAnother({ part, whole }: OpenCall, id: string, name: string, args: string): boolean {
  if (name && part.name && name !== part.name) return true;
  if (!whole) return false;
  return args ? args.trimStart().startsWith("{") : Boolean(name && part.name && id && id !== part.id);
}

/** Notes when the arguments' object closes, without reading anything twice. */
function follow(call: OpenCall, json: string): void {
  for (const char of json) {
    if (call.escaped) call.escaped = false;
    else if (char === "\\") call.escaped = true;
    else if (char === '"') call.inString = !call.inString;
    else if (!call.inString && char === "{") call.depth++;
    else if (!call.inString && char === "}") call.whole = --call.depth === 0;
  }
}
