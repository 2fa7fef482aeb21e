import { definePlugin } from "@pie/kernel";

export type * from "./policy.ts";

export default definePlugin({});
