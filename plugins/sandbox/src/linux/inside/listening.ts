import { readFileSync } from "node:fs";

const POLL_MS = 250;

/** Finds the ports that commands listen on. Linux tells nobody when one opens. */
export class ListeningPorts {
  readonly #own: ReadonlyMap<number, unknown>;
  readonly #onChange: (ports: number[]) => void;
  #ports = "";
  #sockets = 0;

  /** `own` holds the agent's ports, which do not count. */
  constructor(own: ReadonlyMap<number, unknown>, onChange: (ports: number[]) => void) {
    this.#own = own;
    this.#onChange = onChange;
    let ticks = 0;
    // One socket may have closed as another opened.
    setInterval(() => this.glance(++ticks % 8 === 0), POLL_MS);
  }

  /** The table of sockets takes milliseconds to read, so it is read only if their number gives a reason. */
  glance(evenIfSame = false): void {
    const counts = (read("sockstat") + read("sockstat6")).matchAll(/^TCP6?: inuse (\d+)/gm);
    const sockets = [...counts].reduce((sum, [, count]) => sum + Number(count), 0) - this.#own.size;
    if (sockets === this.#sockets && !evenIfSame) return;
    this.#sockets = sockets;
    const rows = (sockets > 0 ? read("tcp") + read("tcp6") : "").matchAll(/^ *\d+: \w+:(\w+) \w+:0000 0A /gm);
    const ports = [...new Set([...rows].map(([, port = ""]) => Number.parseInt(port, 16)))]
      .filter((port) => !this.#own.has(port))
      .sort((a, b) => a - b);
    if (ports.join() === this.#ports) return;
    this.#ports = ports.join();
    this.#onChange(ports);
  }
}

function read(table: string): string {
  try {
    return readFileSync(`/proc/net/${table}`, "utf8");
  } catch {
    // There is no IPv6.
    return "";
  }
}
