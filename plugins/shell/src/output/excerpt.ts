import { StringDecoder } from "node:string_decoder";
import { Spill, type SpillFolder } from "./spill.ts";

const HEAD_BYTES = 10_000;
const TAIL_BYTES = 20_000;

export interface Output {
  text: string;
  totalBytes: number;
  truncated: boolean;
  spillPath?: string;
}

/** The start and the end of a text of any length, in fixed memory. Once it overflows, it also goes to a file. */
export class Excerpt {
  readonly #spills: SpillFolder;
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);
  #totalBytes = 0;
  #spill?: Spill;

  constructor(spills: SpillFolder) {
    this.#spills = spills;
  }

  append(text: string): void {
    const bytes = Buffer.from(text);
    this.#totalBytes += bytes.length;
    if (!this.#spill && this.#totalBytes > HEAD_BYTES + TAIL_BYTES) {
      this.#spill = new Spill(this.#spills);
      this.#spill.write(this.#kept());
    }
    this.#spill?.write(bytes);

    const room = HEAD_BYTES - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, bytes.subarray(0, room)]);
    this.#tail = Buffer.concat([this.#tail, bytes.subarray(room).subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
  }

  output(): Output {
    const totalBytes = this.#totalBytes;
    if (!this.#spill) return { text: this.#kept().toString(), totalBytes, truncated: false };
    // Neither cut may split a character: the decoder holds back an unfinished one.
    const head = new StringDecoder().write(this.#head);
    const tail = this.#tail.subarray(this.#tail.findIndex(startsCharacter)).toString();
    const omitted = totalBytes - Buffer.byteLength(head + tail);
    const text = `${head}\n[${omitted} bytes left out here. ${this.#spill.note}]\n${tail}`;
    return { text, totalBytes, truncated: true, spillPath: this.#spill.path };
  }

  #kept(): Buffer {
    return Buffer.concat([this.#head, this.#tail]);
  }
}

const startsCharacter = (byte: number): boolean => (byte & 0b1100_0000) !== 0b1000_0000;
