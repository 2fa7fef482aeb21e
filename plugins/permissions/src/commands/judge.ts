import type { Pie } from "@pie/kernel";
import type { InForce } from "../guard.ts";
import type { Objection, Rule } from "../rules.ts";

export type Court = InForce & { rules: readonly Rule[]; outside: boolean; pie: Pie };

export async function judgeCommand(command: string | undefined, { outside, rules }: Court): Promise<Objection[]> {
  const grant = `outside(${command})`;
  if (!outside || rules.some(({ action, text }) => action === "allow" && text === grant)) return [];
  return [{ action: "ask", subject: `run ${command}`, reason: "it would run outside the sandbox", grant }];
}
