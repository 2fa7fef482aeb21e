import type { Pie } from "@pie/kernel";
import { guardOf } from "./guard.ts";
import { parseAddress } from "./hosts/address.ts";
import type { Confinement, Policy } from "./policy.ts";
import { stopProcesses } from "./processes.ts";

const UNGUARDED: Confinement = { writable: [], readOnly: [], hidden: [], network: "open", ports: [] };

export function createPolicy(pie: Pie): Policy {
  const guard = guardOf(pie);

  const refusalOf: Policy["refusalOf"] = async (host, port, asker) => {
    if (guard.yolo) return undefined;
    const address = parseAddress(host);
    if (!address || address.host.includes("*")) return `${host} is not the name of a host.`;
    return (await guard.inForce()).hosts.reach({ host: address.host, port }, asker, true);
  };

  return {
    async confinement(conversation) {
      const frozen = [...guard.restrictions].some((restriction) => restriction.active());
      if (guard.yolo) return frozen ? UNGUARDED : undefined;
      const { book, places, hosts } = await guard.inForce();
      const rules = book.rules(conversation);
      const [{ network }, ports] = [book.settings, hosts.portsLetIn(rules)];
      // Only the proxy can hold commands to a rule about a host.
      const ruled = network === "open" && rules.some(({ kind, action }) => kind === "net" && action !== "allow");
      const confinement = { ...(await places.confinement(rules)), network: ruled ? "ask" : network, ports };
      return frozen ? { ...confinement, writable: [], readOnly: [] } : confinement;
    },
    refusalOf,
    stopProcesses: () => stopProcesses(pie),
    mayReach: async (host, port, asker) => (await refusalOf(host, port, asker)) === undefined,
    restrict(restriction) {
      guard.restrictions.add(restriction);
      return () => void guard.restrictions.delete(restriction);
    },
  };
}
