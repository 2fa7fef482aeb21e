import { type Conversation, PieError } from "@pie/kernel";
import type { Held, Holder } from "./holding.ts";
import type { OpenOptions, Session } from "./service.ts";

export const seats = new WeakMap<Conversation, Seat>();

export function demandIdle({ running }: Conversation): void {
  if (running) throw new PieError("busy", "A task is running.", { hint: "Wait for it, or abort it." });
}

/** A front end's place, which one conversation fills at a time. */
export class Seat implements Session {
  held: Held;
  readonly #holder: Holder;
  readonly #follow: OpenOptions["follow"];
  readonly #unsaved: Held[] = [];

  constructor(holder: Holder, held: Held, follow: OpenOptions["follow"]) {
    this.held = held;
    this.#holder = holder;
    this.#follow = follow;
    seats.set(held.conversation, this);
  }

  get conversation(): Conversation {
    return this.held.conversation;
  }

  /** Nothing is awaited here, so no run can start on a conversation that is being left. */
  switchTo(open: (holder: Holder) => Held): Conversation {
    if (!this.#follow) throw new PieError("cannot_switch", "This front end cannot change its conversation.");
    demandIdle(this.conversation);
    const left = this.held;
    this.held = open(this.#holder);
    seats.set(this.conversation, this);
    try {
      left.close();
    } catch {
      // The failure has been shown, and it is tried once more at the end.
      this.#unsaved.push(left);
    }
    this.#follow(this.conversation);
    return this.conversation;
  }

  close(): void {
    try {
      this.held.close();
    } finally {
      for (const held of this.#unsaved) held.close();
    }
  }
}
