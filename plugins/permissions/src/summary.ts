import type { CommandResult, Pie } from "@pie/kernel";
import { guardOf } from "./guard.ts";

/** The policy as the sandbox and the gate are given it. */
export async function summarize(pie: Pie): Promise<CommandResult> {
  const { site, book, hosts } = await guardOf(pie).inForce();
  const confinement = await (await pie.service("policy")).confinement();
  const sandbox = (await (await pie.optional("sandbox"))?.status()) ?? {
    active: false as const,
    reason: "The sandbox plugin is not enabled.",
    remedy: "Run: pie extensions enable sandbox",
  };
  const reported = confinement?.network === "ask" ? await (await hosts.reported()).all() : [];
  const rules = book.rules().map(({ action, text, source }) => ({ action, rule: text, source }));
  const data = { workspace: site.workspace ?? null, sandbox, ...confinement, hosts: reported, rules };

  const commands = sandbox.active
    ? `run in the sandbox (${sandbox.kind}); those that destroy work ask`
    : `run with no sandbox; those that are high-risk or unclear ask. ${sandbox.reason}`;
  const network = { ask: "other hosts ask", open: "open", closed: "closed" }[confinement?.network ?? "open"];
  const sections: Record<string, string[]> = {
    Workspace: [site.workspace ?? `none: ${site.top} is too wide, so each write asks`],
    Commands: [commands],
    Writable: confinement?.writable ?? [],
    "Read-only": confinement?.readOnly ?? [],
    Hidden: confinement?.hidden ?? [],
    Network: [...reported.map(({ host, source }) => `${host} (${source})`), network],
    Ports: confinement?.ports.map(String) ?? [],
    Rules: rules.map(({ action, rule, source }) => `${action} ${rule} (${source})`),
  };
  const lines = Object.entries(sections).flatMap(([title, items]) =>
    items.map((item, i) => (i === 0 ? title : "").padEnd(11) + item),
  );
  return { data, view: { type: "text", text: lines.join("\n") }, help: sandbox.active ? undefined : [sandbox.remedy] };
}
