import { messageOf, type Question } from "@pie/kernel";
import type { Asker } from "./policy.ts";
import type { Rulebook } from "./rulebook.ts";
import type { Objection } from "./rules.ts";

export interface Matter {
  objections: Objection[];
  /** The whole command, if the objections are to its parts. */
  command?: string;
  /** A host is wanted many times in a row, so an answer about it is always kept. */
  lasting?: boolean;
  /** No model made the call, so a refusal is read by the user. */
  direct?: boolean;
}

export const quote = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

const explain = ({ subject, reason }: Objection): string => `${subject}: ${reason}`;

/** Puts the objections to the user as one question. Gives nothing if the work may go ahead, or else why not. */
export async function resolveObjections(matter: Matter, book: Rulebook, asker: Asker): Promise<string | undefined> {
  const advice = matter.direct ? "" : " Do not try another way.";
  const denial = matter.objections.find(({ action }) => action === "deny");
  if (denial) return `You may not ${explain(denial)}.${advice}`;

  const grants = [...new Set(matter.objections.flatMap(({ grant }) => grant ?? []))];
  const wanted = [...new Set(matter.objections.map(explain))];
  const answer = await asker.ask(question(matter, wanted, grants));
  if (answer.status === "unavailable") {
    const flags = grants.map((grant) => `--allow ${quote(grant)}`).join(" ");
    return `Nobody is here to approve this (${wanted.join("; ")}). The user can grant it with ${flags}`;
  }
  const choice = answer.status === "answered" ? answer.value : undefined;
  if (choice === "conversation") book.remember("allow", grants, asker.conversation);
  if (choice === "no" && matter.lasting) book.remember("deny", grants, asker.conversation);
  if (choice === "always" || choice === "never") {
    await book.save(choice === "always" ? "allow" : "deny", grants).catch((error: unknown) => {
      asker.show({ type: "notice", level: "warning", text: `The answer holds only for now: ${messageOf(error)}` });
    });
  }
  if (choice === "once" || choice === "conversation" || choice === "always") return undefined;
  return `The user did not allow this (${wanted.join("; ")}).${advice}`;
}

function question({ objections, command, lasting }: Matter, wanted: string[], grants: string[]): Question {
  const rules = grants.join(", ");
  return {
    type: "choice",
    title: `Allow pie to ${command === undefined ? objections[0]?.subject : "run this command"}?`,
    detail: { type: "text", text: [...(command === undefined ? [] : [command, ""]), ...wanted].join("\n") },
    options: [
      ...(lasting ? [] : [{ value: "once", label: "Yes, once" }]),
      { value: "conversation", label: `Yes, for this conversation: ${rules}` },
      { value: "always", label: `Yes, always in this project: ${rules}` },
      { value: "no", label: "No" },
      ...(lasting ? [{ value: "never", label: "No, never in this project" }] : []),
    ],
  };
}
