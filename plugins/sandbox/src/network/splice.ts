import { connect, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";

/** Joins two connections. Either may finish sending first; a failure of one ends both. */
export function splice(one: Duplex, other: Duplex): void {
  const done = (error?: Error | null): void => {
    if (error) for (const stream of [one, other]) stream.destroy();
  };
  pipeline(one, other, done);
  pipeline(other, one, done);
}

/** Connects to the first of the addresses that answers, and looks up no name. */
export function dial(addresses: string[], port: number): Socket {
  const found = addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
  return connect({
    host: "given",
    port,
    allowHalfOpen: true,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_name, _options, give) => process.nextTick(give, null, found),
  });
}

export const dialLoopback = (port: number): Socket => dial(["127.0.0.1", "::1"], port);
