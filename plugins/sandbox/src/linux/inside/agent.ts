// The program that runs in the sandbox. It starts commands for pie, and carries their streams and connections.
import { createServer, type Server, Socket } from "node:net";
import type { Duplex, Readable } from "node:stream";
import type { Child, Supervisor } from "@pie/shell";
import { dialLoopback, splice } from "../../network/splice.ts";
import { Channel } from "../channel.ts";
import { CHANNEL_FD, FIRST_AGENT_LANE, type Order, type Report } from "../protocol.ts";
import { ListeningPorts } from "./listening.ts";

// So that `pkill node` spares it.
process.title = "pie-sandbox";

const [supervisorModule = "", network] = process.argv.slice(2);
const shell = require(supervisorModule) as { Supervisor: typeof Supervisor };
const supervisor = new shell.Supervisor({ temp: "/dev/shm", watchdog: false });
const socket = new Socket({ fd: CHANNEL_FD }).once("close", () => process.exit());
const channel = new Channel<Order, Report>(socket, obey);
/** Kept for good: what a finished command left as a daemon can still be stopped. */
const stoppers = new Map<number, Child["stop"]>();
const exits = new Map<number, Server>();
const listening =
  network === "own" ? new ListeningPorts(exits, (ports) => channel.send({ type: "listening", ports })) : undefined;
let nextLane = FIRST_AGENT_LANE;
channel.send({ type: "ready" });

function obey(order: Order): void {
  if (order.type === "spawn") void run(order);
  else if (order.type === "stop") void stop(order.id);
  else if (order.type === "connect") splice(channel.lane(order.lane), dialLoopback(order.port));
  else void supervisor.close().then(() => process.exit());
}

async function run({ id, spec, exits: ports }: Order & { type: "spawn" }): Promise<void> {
  const input = spec.pipeInput ? channel.lane(id, { writable: false }) : undefined;
  await openExits(ports);
  const child = await supervisor
    .spawn(spec)
    .catch(({ message }: Error) => channel.send({ type: "failed", id, message }));
  if (!child) return void input?.destroy();
  stoppers.set(id, () => child.stop());
  channel.send({ type: "started", id });
  if (input && child.stdin) input.pipe(child.stdin).once("close", () => input.destroy());
  relay(child.stdout, channel.lane(id + 1, { readable: false }));
  if (child.stderr) relay(child.stderr, channel.lane(id + 2, { readable: false }));
  channel.send({ type: "exited", id, exit: await child.exited });
  await child.finished;
  listening?.glance();
  channel.send({ type: "finished", id });
}

function relay(output: Readable, lane: Duplex): void {
  // First, so that a port is forwarded before its announcement is seen.
  output.on("data", () => listening?.glance());
  output.pipe(lane).once("close", () => output.destroy());
}

async function stop(id: number): Promise<void> {
  await stoppers.get(id)?.();
  listening?.glance();
  channel.send({ type: "stopped", id });
}

async function openExits(ports: number[]): Promise<void> {
  for (const [port, server] of exits) {
    if (!ports.includes(port) && exits.delete(port)) server.close();
  }
  for (const port of ports.filter((wanted) => !exits.has(wanted))) {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      channel.send({ type: "connect", lane: nextLane, port });
      splice(client, channel.lane(nextLane++));
    });
    exits.set(port, server);
    // If a command has taken the port, it keeps it.
    await new Promise<unknown>((resolve) =>
      server.on("error", () => resolve(exits.delete(port))).listen(port, "127.0.0.1", () => resolve(true)),
    );
  }
}
