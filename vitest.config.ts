import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: "@pie/kernel/node", replacement: here("kernel/src/node/index.ts") },
      { find: "@pie/kernel", replacement: here("kernel/src/index.ts") },
      { find: /^@pie\/(.*)/, replacement: `${here("plugins")}/$1/src/index.ts` },
    ],
  },
  test: {
    include: ["kernel/test/*.test.ts", "plugins/*/test/*.test.ts", "test/*.test.ts"],
    env: { PIE_BIN: here("dist/pie.cjs") },
    maxWorkers: "100%",
    testTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 }, requireAssertions: true },
  },
});
