import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type {} from "@pie/cli";
import { messageOf, type Pie, PieError, type Plugin } from "@pie/kernel";
import satisfies from "semver/functions/satisfies.js";
import { engines } from "../package.json";
import { checkPlugins } from "./plugins.ts";

const NEEDING_TRUST = ["settings.json", "packages.json", "extensions"];

export const logPath = ({ home }: Pie): string => join(home, "logs", "pie.log");

export const checks: Plugin["checks"] = {
  node: {
    description: "Node is new enough.",
    run() {
      const found = `Node ${process.versions.node}`;
      if (satisfies(process.versions.node, engines.node, { includePrerelease: true })) return found;
      throw new PieError("old_node", `${found} is too old.`, { hint: `Install Node ${engines.node}.` });
    },
  },
  home: {
    description: "pie can write to its own folder.",
    run({ home }) {
      const probe = join(home, `.doctor-${process.pid}`);
      try {
        mkdirSync(home, { recursive: true, mode: 0o700 });
        writeFileSync(probe, "\n");
        rmSync(probe);
        return home;
      } catch (cause) {
        const hint = "Make it a folder that you can write to, or set PIE_HOME.";
        throw new PieError("not_writable", `Cannot write to ${home}: ${messageOf(cause)}`, { cause, hint });
      }
    },
  },
  plugins: { description: "Every enabled plugin loads, and has the services that it needs.", run: checkPlugins },
  trust: {
    description: "Nothing in this project's .pie is ignored for want of trust.",
    async run(pie) {
      const { folder, trusted } = (await pie.service("loader")).project;
      if (trusted) return `${folder} is trusted.`;
      const own = join(folder, ".pie");
      const isUsers = own === pie.home || folder === homedir();
      const ignored = isUsers ? [] : NEEDING_TRUST.filter((name) => existsSync(join(own, name)));
      if (ignored.length === 0) return "Nothing here needs trust.";
      return {
        warning: `${folder} is not trusted, so pie ignores ${ignored.map((name) => `.pie/${name}`).join(", ")}.`,
        hint: "If you trust it, run: pie trust",
      };
    },
  },
  log: { description: "Where the log is.", run: logPath },
};
