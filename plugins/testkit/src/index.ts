export * from "./harness.ts";
export * from "./installed.ts";
export * from "./programs.ts";
export * from "./scratch.ts";
export { call, type Step } from "./script.ts";
export * from "./server.ts";
export { sse } from "./wire/format.ts";
