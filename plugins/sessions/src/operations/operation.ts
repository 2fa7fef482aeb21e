import type { CommandResult, Conversation, Pie, Static, TObject, View } from "@pie/kernel";
import type { OPERATIONS, OperationName } from "../commands.ts";
import type { Header } from "../format.ts";

export type FlagsOf<Name extends OperationName> = (typeof OPERATIONS)[Name] extends { flags: infer F extends TObject }
  ? Static<F>
  : object;

/** What an operation is given, from the command line or a slash command. */
export interface Given<Name extends OperationName = OperationName> {
  pie: Pie;
  words: string[];
  flags: FlagsOf<Name>;
  /** How the user would type this operation again, with other words. */
  again: (words: string[], flags?: object) => string;
  /** The conversation that a slash command was typed in. */
  own?: Conversation;
}

/** The conversation that an operation is on. */
export interface Subject {
  conversation: Conversation;
  /** Absent if it is not being stored. */
  path?: string;
  header?: Partial<Header>;
}

export type Result = CommandResult & { view: View };

export const said = (text: string): View => ({ type: "text", text });
