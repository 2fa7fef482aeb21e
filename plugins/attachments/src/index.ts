import { definePlugin } from "@pie/kernel";

export default definePlugin({});
