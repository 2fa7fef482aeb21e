import type { OpenPart, Reply } from "@pie/kernel";

type OpenCall = Extract<OpenPart, { type: "toolCall" }>;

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

  add(delta: CallDelta): void {
    const call = this.#continued(delta) ?? this.#open();
    if (delta.index != null) this.#byIndex.set(delta.index, call);
    call.id ||= delta.id ?? "";
    call.name ||= delta.function?.name ?? "";
    const args = delta.function?.arguments ?? "";
    this.#reply.append(call, typeof args === "string" ? args : JSON.stringify(args));
  }

  /** By index, then by id, then the last one. */
  #continued({ index, id, function: called }: CallDelta): OpenCall | undefined {
    const call =
      index == null ? (this.#calls.findLast((open) => open.id === id) ?? this.#calls.at(-1)) : this.#byIndex.get(index);
    if (!call?.name || !called?.name) return call;
    if (called.name !== call.name) return undefined;
    // A name that comes again starts a second call only if the first is whole; some servers put it in every delta.
    const args = called.arguments;
    const mayStart = args ? typeof args !== "string" || args.trimStart().startsWith("{") : id && id !== call.id;
    return mayStart && isWhole(call.text) ? undefined : call;
  }

  #open(): OpenCall {
    const call = this.#reply.open<OpenCall>({ type: "toolCall", id: "", name: "", text: "" });
    this.#calls.push(call);
    return call;
  }
}

function isWhole(json: string): boolean {
  try {
    return json.trimEnd().endsWith("}") && Boolean(JSON.parse(json));
  } catch {
    return false;
  }
}
