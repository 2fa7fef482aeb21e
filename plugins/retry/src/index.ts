import { definePlugin } from "@pie/kernel";
import { backOff, Settings } from "./backoff.ts";
import { repair } from "./repair.ts";
import { noteStart, noticeRepeats } from "./repeats.ts";

export default definePlugin({
  settings: Settings,
  hooks: {
    // Late, so that a plugin with a better remedy is asked first.
    failure: { order: 100, run: (failure, context) => repair(failure.error, context) ?? backOff(failure, context) },
    call: noteStart,
    result: { order: 100, run: noticeRepeats },
  },
});
