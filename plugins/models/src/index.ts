export type * from "./credentials.ts";
