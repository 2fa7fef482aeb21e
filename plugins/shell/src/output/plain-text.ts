/* oxlint-disable no-control-regex -- control characters are what this file is about */

// Each sequence also matches when it is cut short. BEL or `ESC \` ends a string, and is then removed in its own right;
// so does a line break, which keeps a stray opening from hiding all that follows.
const CSI = /\[[0-?]*[ -/]*[@-~]?/;
const STRING = /[\]PX^_][^\x07\x1b\n]*/;
const SHORT = /[ -/]*[0-~]?/;
const SEQUENCE = `\x1b(?:${CSI.source}|${STRING.source}|${SHORT.source})`;
const CONTROL = /[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/;

const NOISE = new RegExp(`${SEQUENCE}|${CONTROL.source}`, "g");
const ONLY_A_SEQUENCE = new RegExp(`^${SEQUENCE}$`);

/** Turns one stream's bytes into text without escape sequences, wherever the chunks happen to be cut. */
export class PlainText {
  readonly #decoder = new TextDecoder();
  /** The sequence at the end of the last chunk, which the next may continue. */
  #open = "";

  push(bytes: Uint8Array): string {
    return this.#strip(this.#decoder.decode(bytes, { stream: true }));
  }

  end(): string {
    return this.#strip(this.#decoder.decode());
  }

  #strip(decoded: string): string {
    const text = this.#open + decoded;
    const last = text.includes("\x1b") ? text.slice(text.lastIndexOf("\x1b")) : "";
    this.#open = ONLY_A_SEQUENCE.test(last) ? shorten(last) : "";
    // NUL separates names in the output of `find -print0`, so it stays visible.
    return text.replace(NOISE, "").replaceAll("\0", "␀");
  }
}

/** How a sequence may go on depends only on how it opened and on its latest character. */
const shorten = (sequence: string): string => sequence.slice(0, 2) + sequence.slice(2).slice(-1);
