// cosmiconfig publishes no types for this class; its version is pinned.
import type { CosmiconfigResult, Options } from "cosmiconfig";

declare module "cosmiconfig/dist/Explorer.js" {
  export class Explorer {
    constructor(options: Partial<Options>);
    load(path: string): Promise<CosmiconfigResult>;
  }
}
