import { type Context, PieError } from "@pie/kernel";
import { Flags } from "./flags.ts";
import { spending } from "./spending.ts";

/** How long the log was at each run's first request. */
const starts = new WeakMap<object, number>();

/** Called before each request; throws if the run has used up its turns or its money. */
export function enforceLimits({ conversation, flags }: Context): void {
  const { "max-turns": maxTurns = Number.POSITIVE_INFINITY, "max-cost": maxCost } = flags(Flags);
  const { log, model, running = conversation } = conversation;
  if (!starts.has(running)) starts.set(running, log.branch.length);
  const { turns, usage } = spending(log.branch.slice(starts.get(running)));
  const hint = 'To go on: pie -c "continue"';
  if (turns >= maxTurns) throw new PieError("max_turns", `Stopped at the limit of --max-turns ${maxTurns}.`, { hint });
  if (maxCost === undefined) return;
  if (!model?.cost) {
    throw new PieError("unknown_cost", `--max-cost needs the price of ${model?.id}.`, {
      hint: "Add its cost to models.json.",
    });
  }
  const cost = usage.cost ?? 0;
  if (cost >= maxCost)
    throw new PieError("max_cost", `Stopped at $${cost.toPrecision(3)}, past --max-cost ${maxCost}.`, { hint });
}
