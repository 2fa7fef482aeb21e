import type { Context, Conversation } from "@pie/kernel";
import type { Command } from "./command.ts";
import { SpillFolder } from "./output/spill.ts";

/** What the plugin holds for one conversation. None of it outlives pie, so none of it is in the log. */
export interface ShellState {
  /** By id, from 1. */
  jobs: Map<number, Command>;
  spills: SpillFolder;
  /** The model has been told that the working folder is missing. */
  knowsFolderIsGone?: boolean;
}

const states = new WeakMap<Conversation, ShellState>();

export function stateOf(context: Context): ShellState {
  const state = states.get(context.conversation) ?? { jobs: new Map(), spills: new SpillFolder(context) };
  states.set(context.conversation, state);
  return state;
}
