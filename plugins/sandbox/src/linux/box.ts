import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { PieError, within } from "@pie/kernel";
import type { Child, Exit, FullSpec } from "@pie/shell";
import { dialLoopback, splice } from "../network/splice.ts";
import { throughProxy, type Visitor } from "../network/visitor.ts";
import { Channel } from "./channel.ts";
import { Forwards } from "./forwards.ts";
import { CHANNEL_FD, FIRST_AGENT_LANE, type Order, type Report } from "./protocol.ts";

/** Above the range that Linux hands out by itself. */
const FIRST_PROXY_PORT = 61_080;
const MAX_FRAME_BYTES = 1024 * 1024;
const START_MS = 20_000;
const STOP_MS = 2500;
const KILLED: Exit = { code: null, signal: "SIGKILL" };

/** Settles what pie awaits of one command. */
type Pending = { started: (failure?: string) => void; exited: (exit: Exit) => void; finished: () => void };

/** pie's side of one running sandbox. */
export class Box {
  /** All of its processes are gone. */
  readonly ended: Promise<void>;
  alive = true;
  readonly #process: ChildProcess;
  readonly #channel: Channel<Report, Order>;
  readonly #forwards: Forwards;
  readonly #commands = new Map<number, Pending>();
  readonly #stopping = new Map<number, () => void>();
  /** In the order of their proxy ports. */
  readonly #visitors: Visitor[] = [];
  #latest?: Visitor;
  #letIn: number[] = [];
  #nextLane = 1;
  #complaint = "";
  #ready = false;

  constructor(bwrap: ChildProcess) {
    this.#process = bwrap;
    const socket = bwrap.stdio[CHANNEL_FD] as Duplex;
    this.#channel = new Channel(socket, (report) => this.#hear(report), MAX_FRAME_BYTES);
    this.#forwards = new Forwards(
      (client, port) => this.#enter(client, port),
      (port) => this.#latest?.note(`Port ${port} is taken on this machine, so only commands reach the server on it.`),
    );
    socket.once("close", () => this.#kill());
    bwrap.stderr?.on("data", (bytes: Buffer) => (this.#complaint = (this.#complaint + bytes.toString()).slice(0, 500)));
    bwrap.on("error", ({ message }) => (this.#complaint = message));
    this.ended = new Promise((resolve) => bwrap.once("close", resolve)).then(() => this.#bury());
  }

  /** Those on which its commands serve the machine. */
  get ports(): number[] {
    return this.#forwards.ports;
  }

  get idle(): boolean {
    return this.#commands.size === 0 && this.ports.length === 0;
  }

  /** `letIn` is absent when the sandbox shares the machine's network. */
  async spawn(given: FullSpec, visitor: Visitor, letIn?: number[]): Promise<Child> {
    if (!this.#visitors.includes(visitor)) this.#visitors.push(visitor);
    [this.#latest, this.#letIn] = [visitor, letIn ?? []];
    const exits = letIn ? [...letIn, ...this.#visitors.map((_, index) => FIRST_PROXY_PORT + index)] : [];
    const proxyPort = FIRST_PROXY_PORT + this.#visitors.indexOf(visitor);
    const spec = letIn ? { ...given, env: throughProxy({ ...given.env }, proxyPort) } : given;

    const id = (this.#nextLane += 3) - 3;
    const stdin = spec.pipeInput ? this.#channel.lane(id, { readable: false }) : undefined;
    const stdout = this.#channel.lane(id + 1, { writable: false });
    const stderr = spec.mergeOutput ? undefined : this.#channel.lane(id + 2, { writable: false });
    const pending = {} as Pending;
    const started = new Promise<string | undefined>((resolve) => (pending.started = resolve));
    const exited = new Promise<Exit>((resolve) => (pending.exited = resolve));
    const finished = new Promise<void>((resolve) => (pending.finished = resolve));
    this.#commands.set(id, pending);
    this.#channel.send({ type: "spawn", id, spec, exits });

    const failure = await this.#orKill(START_MS, started);
    if (failure !== undefined) {
      this.#commands.delete(id);
      for (const lane of [stdin, stdout, stderr]) lane?.destroy();
      throw new PieError("not_started", failure);
    }
    void exited.then(() => stdin?.destroy());
    let stopped: Promise<void> | undefined;
    const stop = (): Promise<void> => (stopped ??= this.#stop(id));
    return { pid: this.#process.pid as number, stdin, stdout, stderr, exited, finished, stop };
  }

  /** Gives its commands the usual moment to clean up. */
  close(): Promise<void> {
    this.alive = false;
    this.#channel.send({ type: "close" });
    return this.#orKill(STOP_MS, this.ended);
  }

  #stop(id: number): Promise<void> {
    if (!this.alive) return this.ended;
    this.#channel.send({ type: "stop", id });
    return this.#orKill(STOP_MS, new Promise((resolve) => this.#stopping.set(id, resolve)));
  }

  /** A command can freeze the agent. Ending the sandbox settles all that is awaited of it. */
  async #orKill<T>(ms: number, awaited: Promise<T>): Promise<T> {
    await within<unknown>(ms, awaited, () => this.#kill());
    return awaited;
  }

  #kill(): void {
    this.alive = false;
    this.#process.kill("SIGKILL");
  }

  #bury(): void {
    this.alive = false;
    this.#forwards.set([]);
    for (const { started, exited, finished } of this.#commands.values()) {
      // Once the agent was there, a command may have run without pie hearing of it.
      started(this.#ready ? undefined : `Not run: the sandbox did not start. ${this.#complaint}`.trim());
      exited(KILLED);
      finished();
    }
    this.#commands.clear();
    for (const stopped of this.#stopping.values()) stopped();
  }

  /** Whatever this throws ends the sandbox. */
  #hear(report: Report): void {
    if (report.type === "ready") return void (this.#ready = true);
    if (report.type === "listening") return this.#forwards.set(report.ports);
    if (report.type === "connect") return this.#leave(report.lane, report.port);
    const command = this.#commands.get(report.id);
    if (report.type === "started") command?.started();
    else if (report.type === "failed") command?.started(String(report.message));
    else if (report.type === "exited") command?.exited(checked(report.exit));
    else if (report.type === "stopped") {
      this.#stopping.get(report.id)?.();
      this.#stopping.delete(report.id);
    } else {
      command?.started();
      command?.exited(KILLED);
      command?.finished();
      this.#commands.delete(report.id);
    }
  }

  #leave(id: number, port: number): void {
    if (id < FIRST_AGENT_LANE) throw new Error("not the agent's lane");
    const lane = this.#channel.lane(id);
    const visitor = this.#visitors[port - FIRST_PROXY_PORT];
    if (this.#letIn.includes(port)) splice(lane, dialLoopback(port));
    else if (visitor) visitor.receive(lane);
    else lane.destroy();
  }

  #enter(client: Socket, port: number): void {
    const lane = this.#nextLane++;
    try {
      splice(client, this.#channel.lane(lane));
      this.#channel.send({ type: "connect", lane, port });
    } catch {
      // There are too many connections.
      client.destroy();
    }
  }
}

function checked({ code, signal }: Exit): Exit {
  if (Number.isInteger(code)) return { code, signal: null };
  return typeof signal === "string" && Object.hasOwn(constants.signals, signal) ? { code: null, signal } : KILLED;
}
