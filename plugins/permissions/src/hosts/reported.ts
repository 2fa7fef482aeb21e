import type { Pie } from "@pie/kernel";
import { repositoryAt } from "../places/git.ts";
import { gitConfig } from "../places/git-config.ts";
import type { Site } from "../places/site.ts";
import { type Address, labelOf, parseAddress } from "./address.ts";

export class ReportedHosts {
  readonly site: Site;

  constructor(_: Pie, site: Site) {
    this.site = site;
  }

  async has(address: Address): Promise<boolean> {
    const repository = repositoryAt(this.site.top);
    const remotes = repository
      ? (await gitConfig(this.site, repository)).filter(({ key }) => /^remote\..*url$/.test(key))
      : [];
    return remotes.some(({ value }) => labelOf(parseAddress(value) ?? { host: "" }) === labelOf(address));
  }
}
