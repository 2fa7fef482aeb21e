import { definePlugin } from "@pie/kernel";

export type * from "./service.ts";

export default definePlugin({});
