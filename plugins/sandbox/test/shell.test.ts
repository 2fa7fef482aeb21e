import { describe } from "vitest";
import { alongside } from "../../shell/test/support.ts";
import sandbox from "../src/index.ts";
import { noBubblewrap, policyOf } from "./support.ts";

alongside.plugins = { policy: policyOf(), sandbox };

describe.skipIf(noBubblewrap)("the shell keeps its promises in the sandbox", async () => {
  await import("../../shell/test/bash.test.ts");
  await import("../../shell/test/exec.test.ts");
  await import("../../shell/test/job.test.ts");
});
