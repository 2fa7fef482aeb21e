import type {} from "@pie/cli";
import { definePlugin } from "@pie/kernel";
import { serve } from "./serve.ts";

export default definePlugin({ services: { "mode:rpc": (pie) => (start) => serve(start, pie) } });
