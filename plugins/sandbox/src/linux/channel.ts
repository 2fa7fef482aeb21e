import { Duplex } from "node:stream";

const [MESSAGE, DATA, END, CLOSE, CREDIT] = [0, 1, 2, 3, 4];
/** A kind, a lane and a length. */
const HEADER_BYTES = 9;
/** How much a lane may send that the other side has not yet taken. */
const WINDOW_BYTES = 256 * 1024;
const MAX_LANES = 4096;

type Send = (kind: number, payload?: Buffer) => void;
type Done = (error?: Error) => void;

/**
 * Messages and any number of byte streams over one socket, so that a slow reader holds up only its own stream. What
 * breaks the rules destroys the socket.
 */
export class Channel<In, Out> {
  readonly #socket: Duplex;
  readonly #onMessage: (message: In) => void;
  readonly #maxFrameBytes: number;
  readonly #lanes = new Map<number, Lane>();
  #unread: Buffer = Buffer.alloc(0);

  constructor(socket: Duplex, onMessage: (message: In) => void, maxFrameBytes = Infinity) {
    this.#socket = socket;
    this.#onMessage = onMessage;
    this.#maxFrameBytes = maxFrameBytes;
    socket.on("error", () => {});
    socket.on("data", (bytes: Buffer) => {
      try {
        this.#read(bytes);
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
    socket.once("close", () => this.#lanes.forEach((lane) => lane.receive(CLOSE)));
  }

  send(message: Out): void {
    this.#write(MESSAGE, 0, Buffer.from(JSON.stringify(message)));
  }

  /** Both sides open a lane by a number that a message names. */
  lane(id: number, directions: { readable?: boolean; writable?: boolean } = {}): Duplex {
    if (id >>> 0 !== id || this.#lanes.has(id) || this.#lanes.size >= MAX_LANES) throw new Error("bad lane");
    const lane = new Lane((kind, payload) => this.#write(kind, id, payload), directions);
    this.#lanes.set(id, lane);
    return lane.on("error", () => {}).once("close", () => this.#lanes.delete(id));
  }

  #write(kind: number, id: number, payload: Buffer = Buffer.alloc(0)): void {
    if (!this.#socket.writable) return;
    const header = Buffer.allocUnsafe(HEADER_BYTES);
    header.writeUInt8(kind, 0);
    header.writeUInt32BE(id, 1);
    header.writeUInt32BE(payload.length, 5);
    // All of one tick goes in one write.
    this.#socket.cork();
    this.#socket.write(Buffer.concat([header, payload]));
    process.nextTick(() => this.#socket.uncork());
  }

  #read(bytes: Buffer): void {
    let unread = this.#unread.length > 0 ? Buffer.concat([this.#unread, bytes]) : bytes;
    while (unread.length >= HEADER_BYTES) {
      const [kind, id, length] = [unread.readUInt8(0), unread.readUInt32BE(1), unread.readUInt32BE(5)];
      if (length > this.#maxFrameBytes) throw new Error("frame too long");
      if (unread.length < HEADER_BYTES + length) break;
      const payload = unread.subarray(HEADER_BYTES, HEADER_BYTES + length);
      unread = unread.subarray(HEADER_BYTES + length);
      if (kind === MESSAGE) this.#onMessage(JSON.parse(payload.toString()) as In);
      else this.#lanes.get(id)?.receive(kind, payload);
    }
    this.#unread = unread;
  }
}

class Lane extends Duplex {
  readonly #send: Send;
  #inFlight = 0;
  #blocked?: Done;
  /** Received, and not yet credited to the sender. */
  #owed = 0;
  #ended = false;
  #abandoned = false;

  constructor(send: Send, directions: object) {
    super(directions);
    this.#send = send;
  }

  receive(kind: number, payload: Buffer = Buffer.alloc(0)): void {
    if (kind === DATA) {
      this.#owed += payload.length;
      if (this.#owed > 8 * WINDOW_BYTES && this.readableLength > 8 * WINDOW_BYTES) throw new Error("lane overrun");
      if (this.push(payload)) this.#credit();
    } else if (kind === CREDIT) {
      this.#inFlight -= payload.readUInt32BE(0);
      if (this.#inFlight < WINDOW_BYTES) this.#unblock();
    } else {
      // What has arrived can still be read.
      if (!this.#ended && this.readable) this.push(null);
      this.#ended = true;
      this.#abandoned ||= kind === CLOSE;
      if (this.#abandoned) this.#unblock();
    }
  }

  override _read(): void {
    this.#credit();
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: Done): void {
    if (this.#abandoned) return done(Object.assign(new Error("write EPIPE"), { code: "EPIPE" }));
    const [piece, rest] = [chunk.subarray(0, WINDOW_BYTES), chunk.subarray(WINDOW_BYTES)];
    this.#send(DATA, piece);
    this.#inFlight += piece.length;
    const next = rest.length > 0 ? () => this._write(rest, encoding, done) : done;
    if (this.#inFlight < WINDOW_BYTES) next();
    else this.#blocked = next;
  }

  override _final(done: Done): void {
    this.#send(END);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.#abandoned) this.#send(CLOSE);
    done(error);
  }

  #credit(): void {
    if (this.#owed < WINDOW_BYTES / 2) return;
    const count = Buffer.allocUnsafe(4);
    count.writeUInt32BE(this.#owed);
    this.#owed = 0;
    this.#send(CREDIT, count);
  }

  #unblock(): void {
    const blocked = this.#blocked;
    this.#blocked = undefined;
    blocked?.();
  }
}
