import { definePlugin } from "@pie/kernel";
import { edit } from "./edit.ts";
import { read } from "./read.ts";
import { connectStore } from "./store.ts";
import { write } from "./write.ts";

export default definePlugin({ tools: { read, write, edit }, needs: { store: "@pie/store" }, setup: connectStore });
