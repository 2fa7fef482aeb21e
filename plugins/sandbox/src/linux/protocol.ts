import type { Exit, FullSpec } from "@pie/shell";

/** The descriptor on which the agent finds its channel. */
export const CHANNEL_FD = 3;

/** A command's three streams take the lanes from its id on. pie numbers lanes below this, and the agent from it. */
export const FIRST_AGENT_LANE = 2 ** 31;

/** From pie to the agent. */
export type Order =
  /** `exits` are the ports inside that lead to pie: those of its proxy, and those that are let in. */
  | { type: "spawn"; id: number; spec: FullSpec; exits: number[] }
  | { type: "stop"; id: number }
  | { type: "connect"; lane: number; port: number }
  | { type: "close" };

/** From the agent to pie. Any command can take the agent over, so none of it is trusted. */
export type Report =
  | { type: "ready" }
  | { type: "started" | "finished" | "stopped"; id: number }
  | { type: "failed"; id: number; message: string }
  | { type: "exited"; id: number; exit: Exit }
  | { type: "connect"; lane: number; port: number }
  | { type: "listening"; ports: number[] };
