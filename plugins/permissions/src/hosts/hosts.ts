import type { Pie } from "@pie/kernel";
import type { Site } from "../places/site.ts";
import type { Asker } from "../policy.ts";
import { resolveObjections } from "../questions.ts";
import type { Rulebook } from "../rulebook.ts";
import { byRule, decisive, fitsWildcard, type Objection, type Rule } from "../rules.ts";
import { type Address, isLoopback, labelOf, parseAddress } from "./address.ts";
import type { ReportedHosts } from "./reported.ts";

const LOCALHOST = ["localhost", "127.0.0.1", "[::1]"];

/** Which hosts may be reached, by a tool or through the sandbox's proxy. */
export class Hosts {
  readonly reported: () => Promise<ReportedHosts>;
  readonly #book: Rulebook;
  readonly #asking = new Map<string, Promise<string | undefined>>();

  constructor(pie: Pie, site: Site, book: Rulebook) {
    let reported: Promise<ReportedHosts> | undefined;
    this.reported = () => (reported ??= import("./reported.ts").then((code) => new code.ReportedHosts(pie, site)));
    this.#book = book;
  }

  /** To a confined command, this machine's ports are as foreign as any host. */
  async judge(address: Address, rules: readonly Rule[], confined: boolean): Promise<Objection | undefined> {
    const { network, ports } = this.#book.settings;
    const local = isLoopback(address.host);
    const label = labelOf(address);
    const [subject, grant] = [`reach ${label}`, `net(${label})`];
    const rule = ruleFor(address, rules);
    if (rule?.action === "deny") return byRule(rule, subject, grant);
    if (local && (!confined || ports.includes(address.port ?? 0))) return undefined;
    if (network === "closed") return { action: "deny", subject, reason: "the settings close the network" };
    if (rule) return rule.action === "ask" ? byRule(rule, subject, grant) : undefined;
    if (network === "open" || (await (await this.reported()).has(address))) return undefined;
    const reason = local ? "it is a port of this machine" : "it is no git host or registry of yours";
    return { action: "ask", subject, reason, grant };
  }

  /** The ports of this machine that commands may connect to. They do so without the proxy, so nobody can be asked. */
  portsLetIn(rules: readonly Rule[]): number[] {
    const { network, ports } = this.#book.settings;
    if (network === "closed") return ports;
    const allowed = rules.flatMap(({ kind, action, pattern = "*" }) => {
      const { host = "", port } = (kind === "net" && action === "allow" && parseAddress(pattern)) || {};
      if (!port || !LOCALHOST.includes(host) || ruleFor({ host, port }, rules)?.action !== "allow") return [];
      // A port is let in under all its names.
      return LOCALHOST.some((name) => ruleFor({ host: name, port }, rules)?.action === "deny") ? [] : [port];
    });
    return [...new Set([...ports, ...allowed])];
  }

  /** Gives nothing if the host may be reached, or else why not. Those who want it at the same time share a question. */
  reach(address: Address, asker: Asker, confined: boolean): Promise<string | undefined> {
    const key = `${confined} ${asker.conversation?.log.id} ${labelOf(address)}`;
    const decide = async (): Promise<string | undefined> => {
      const objection = await this.judge(address, this.#book.rules(asker.conversation), confined);
      return objection && resolveObjections({ objections: [objection], lasting: true }, this.#book, asker);
    };
    const decided = this.#asking.get(key) ?? decide().finally(() => this.#asking.delete(key));
    this.#asking.set(key, decided);
    return decided;
  }
}

const ruleFor = (address: Address, rules: readonly Rule[]): Rule | undefined =>
  decisive(rules.filter(({ kind, pattern }) => kind === "net" && fits(pattern, address)));

function fits(pattern: string | undefined, { host, port }: Address): boolean {
  const wanted = parseAddress(pattern ?? "*");
  return !!wanted && fitsWildcard(wanted.host, host) && (wanted.port === undefined || wanted.port === port);
}
