import type { Pie } from "@pie/kernel";
import type {} from "@pie/models";

/** Nobody is there to press a key. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  // Accepts the message as it stands: `git rebase --continue` works, and a commit with no message is refused.
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
};

/** The user's own environment, without the keys to their models under whatever name. */
export async function childEnvironment(pie: Pie): Promise<NodeJS.ProcessEnv> {
  const credentials = await pie.optional("credentials");
  // Windows ignores the case of names.
  const secrets = new Set(credentials?.secretVariables().map((name) => name.toUpperCase()));
  const holdsKey = (value: string): boolean => credentials !== undefined && credentials.redact(value) !== value;
  const safe = Object.entries(pie.env).filter(
    ([name, value = ""]) => !secrets.has(name.toUpperCase()) && !holdsKey(value),
  );
  return { ...Object.fromEntries(safe), ...UNATTENDED };
}
