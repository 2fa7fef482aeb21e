import { createServer, type Server, type Socket } from "node:net";

const MAX_PORTS = 64;

/** The ports that commands listen on, opened on this machine's loopback too. */
export class Forwards {
  readonly #servers = new Map<number, Server>();
  readonly #onConnection: (socket: Socket, port: number) => void;
  readonly #onTaken: (port: number) => void;

  constructor(onConnection: (socket: Socket, port: number) => void, onTaken: (port: number) => void) {
    this.#onConnection = onConnection;
    this.#onTaken = onTaken;
  }

  get ports(): number[] {
    return [...this.#servers].flatMap(([port, server]) => (server.listening ? [port] : []));
  }

  set(wanted: number[]): void {
    const ports = wanted.filter((port) => Number.isInteger(port) && port > 0 && port < 65536).slice(0, MAX_PORTS);
    for (const [port, server] of this.#servers) {
      if (!ports.includes(port) && this.#servers.delete(port)) server.close();
    }
    for (const port of ports) {
      if (this.#servers.has(port)) continue;
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.#onConnection(socket, port));
      this.#servers.set(port, server);
      server.on("error", () => this.#onTaken(port)).listen(port, "127.0.0.1");
    }
  }
}
