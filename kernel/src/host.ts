import type { TSchema } from "@sinclair/typebox";
import type { ErrorData } from "./errors.ts";
import type { AssistantMessage, Message, ToolMessage, View } from "./messages.ts";

export type Question = { title: string; detail?: View } & (
  | { type: "choice"; options: { value: string; label: string }[] }
  | { type: "form"; fields: TSchema }
);

/** A choice is answered with an option's value, a form with an object that fits its fields. */
export type Answer = { status: "answered"; value: unknown } | { status: "dismissed" | "unavailable" };

/** Whatever faces the user: a terminal, a program on a pipe, a web page. */
export interface Host {
  ask: (question: Question, signal?: AbortSignal) => Promise<Answer>;
  show: (view: View) => void;
  /** Takes detail that is too much for the screen. */
  log: (detail: unknown) => void;
}

export interface RunResult {
  status: "done" | "aborted" | "failed";
  /** The last reply of the run. */
  reply?: AssistantMessage;
  error?: ErrorData;
  /** What the user wrote and the model never got, for the host to hand back. */
  unsent: Message[];
}

export type Event =
  | { type: "agent_start" | "turn_start" | "turn_end" }
  | { type: "message_start"; role: Message["role"] }
  | { type: "message_update"; index: number; part: "text" | "thinking" | "toolCall"; delta: string }
  | { type: "message_end"; message: Message; entryId?: number }
  | { type: "tool_execution_start"; callId: string; name: string; args: unknown }
  | { type: "tool_execution_update"; callId: string; delta: string }
  | { type: "tool_execution_end"; result: ToolMessage }
  | ({ type: "agent_end" } & RunResult);

/** The parts of a kernel that whoever launches it fills in, and may change later. */
export interface Launch {
  host: Host;
  /** Each plugin's section, by its name. */
  settings: Record<string, unknown>;
  flags: Record<string, unknown>;
}
