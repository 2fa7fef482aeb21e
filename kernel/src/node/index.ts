export * from "./cache.ts";
export * from "./code.ts";
export * from "./repository.ts";
export * from "./settings.ts";
export * from "./source.ts";
export * from "./text.ts";
