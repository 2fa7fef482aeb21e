import { blame, type CommandResult, type Contribution, isObject, type Pie, PieError, Type, within } from "@pie/kernel";
import { logPath } from "./checks.ts";

export const Settings = Type.Object({
  // Longer than a plugin has to load, so that one which hangs there is named.
  checkSeconds: Type.Number({
    default: 15,
    exclusiveMinimum: 0,
    maximum: 3600,
    description: "Each check's time limit.",
  }),
});

export interface Finding {
  /** The plugin's name and the check's, such as "models.default". */
  id: string;
  plugin: string;
  description: string;
  status: "ok" | "warning" | "failed";
  message: string;
  /** A failure's error code. */
  code?: string;
  /** The remedy, for all but "ok". */
  hint?: string;
}

type Outcome = Pick<Finding, "status" | "message" | "code" | "hint">;

/** Runs every plugin's checks, all at once. */
export async function examine(pie: Pie): Promise<CommandResult> {
  const data = await Promise.all(
    pie.plugins.all("checks").map(async ([name, check]): Promise<Finding> => {
      const { plugin, declared } = check;
      return { id: `${plugin}.${name}`, plugin, description: declared.description, ...(await outcomeOf(check, pie)) };
    }),
  );
  const having = (status: Finding["status"]): string[] =>
    data.flatMap((found) => (found.status === status ? found.id : []));
  const failed = having("failed");
  const message = `${failed.length} of ${data.length} checks failed: ${failed.join(", ")}.`;
  return {
    data,
    meta: { ok: having("ok").length, warning: having("warning").length, failed: failed.length },
    view: { type: "table", columns: ["Status", "Check", "Found"], rows: data.flatMap(rowsOf) },
    failure: failed.length > 0 ? new PieError("checks_failed", message) : undefined,
  };
}

async function outcomeOf(check: Contribution<"checks">, pie: Pie): Promise<Outcome> {
  const { checkSeconds } = pie.settings(Settings);
  const lastResort = `See ${logPath(pie)}, or run: pie extensions disable ${check.plugin}`;
  try {
    const running = check.load().then(({ code, pie: own }) => code.run(own));
    const found: unknown = await within(checkSeconds * 1000, running, () => {
      const hint = "Try again, or raise doctor.checkSeconds in settings.json.";
      throw new PieError("check_timed_out", `It did not finish in ${checkSeconds} s.`, { hint });
    });
    if (typeof found === "string") return { status: "ok", message: found };
    if (isObject(found) && typeof found.warning === "string" && typeof found.hint === "string")
      return { status: "warning", message: found.warning, hint: found.hint };
    throw new Error("its check gave neither text nor { warning, hint }");
  } catch (thrown) {
    const error = blame(thrown, check.plugin);
    pie.log(error);
    return { status: "failed", code: error.code, message: error.message, hint: error.details.hint ?? lastResort };
  }
}

function rowsOf({ status, id, message, hint }: Finding): string[][] {
  const lines = [...message.split("\n"), ...(hint?.split("\n").map((line) => `→ ${line}`) ?? [])];
  return lines.map((line, i) => (i === 0 ? [status, id, line] : ["", "", line]));
}
