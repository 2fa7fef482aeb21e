import type { ReplyEnd } from "@pie/kernel";

/** One scripted reply. A plain string is a reply of that text. */
export interface Step {
  thinking?: string;
  text?: string;
  /** `args` given as a string is sent as it is, so it can be broken JSON. */
  calls?: { name: string; args?: object | string; id?: string }[];
  stop?: ReplyEnd["stop"];
  /** The size of each delta; by default a part comes whole. */
  deltaChars?: number;
}

export const toStep = <S extends Step>(step: string | S): S | Step =>
  typeof step === "string" ? { text: step } : step;

/** A reply that makes one call. */
export const call = (name: string, args: object | string = {}): Step => ({ calls: [{ name, args }] });

/** The step's calls, each with an id and its arguments as JSON. */
export const callsIn = ({ calls = [] }: Step, turn: number): { id: string; name: string; json: string }[] =>
  calls.map(({ name, args = {}, id }, index) => ({
    id: id ?? `call_${turn}_${index}`,
    name,
    json: typeof args === "string" ? args : JSON.stringify(args),
  }));

export function deltas(text: string, { deltaChars = text.length }: Step): string[] {
  const pieces: string[] = [];
  for (let at = 0; at < text.length; at += deltaChars) pieces.push(text.slice(at, at + deltaChars));
  return pieces;
}
