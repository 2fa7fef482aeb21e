import { Redraws } from "./redraws.ts";

const INTERVAL_MS = 100;
const MAX_CHARS = 4000;

/** Passes output to the host in small, spaced updates. Of a flood, only the latest is shown. */
export class LiveOutput {
  readonly #update: (delta: string) => void;
  readonly #redraws = new Redraws();
  #waiting = "";
  #skipped = false;
  #timer?: NodeJS.Timeout;

  constructor(update: (delta: string) => void) {
    this.#update = update;
  }

  push(text: string): void {
    this.#skipped ||= this.#waiting.length + text.length > MAX_CHARS;
    this.#waiting = (this.#waiting + text.slice(-MAX_CHARS)).slice(-MAX_CHARS);
    this.#timer ??= setTimeout(() => this.flush(), INTERVAL_MS);
  }

  flush(): void {
    clearTimeout(this.#timer);
    const text = this.#skipped ? `\n[…]\n${this.#waiting.toWellFormed()}` : this.#waiting;
    this.#timer = undefined;
    this.#waiting = "";
    this.#skipped = false;
    const delta = this.#redraws.push(text) + this.#redraws.flush();
    if (delta) this.#update(delta);
  }
}
