const LONGEST_HELD_LINE = 4096;

/** Keeps only the last state of a line that is redrawn after a carriage return, as a progress bar is. */
export class Redraws {
  /** The unfinished line, which may yet be redrawn. */
  #held = "";
  /** Part of this line has been given out, so a redraw has to go on a new one. */
  #released = false;
  #returned = false;

  /** Gives the text that can no longer change. */
  push(text: string): string {
    let settled = "";
    for (const [index, piece] of text.split("\r").entries()) {
      if (index > 0) this.#returned = true;
      if (piece !== "") settled += this.#add(piece);
    }
    return settled;
  }

  /** Gives the unfinished line as it stands. */
  flush(): string {
    const held = this.#held;
    this.#held = "";
    this.#released ||= held !== "";
    return held;
  }

  #add(piece: string): string {
    let settled = "";
    if (this.#returned && !piece.startsWith("\n")) {
      if (this.#released) settled = "\n";
      this.#startLine();
    }
    this.#returned = false;
    const lineStart = piece.lastIndexOf("\n") + 1;
    if (lineStart > 0) {
      settled += this.#held + piece.slice(0, lineStart);
      this.#startLine();
    }
    this.#held += piece.slice(lineStart);
    return this.#released || this.#held.length > LONGEST_HELD_LINE ? settled + this.flush() : settled;
  }

  #startLine(): void {
    this.#held = "";
    this.#released = false;
  }
}
