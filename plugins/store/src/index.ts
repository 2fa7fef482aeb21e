import { definePlugin } from "@pie/kernel";
import { updateJson } from "./json.ts";
import { tryLock, withLock } from "./lock.ts";
import { realPath } from "./real-path.ts";
import { replace } from "./replace.ts";

const store = { realPath, replace, tryLock, withLock, updateJson };
export type Store = typeof store;

declare module "@pie/kernel" {
  interface Services {
    store: Store;
  }
}

export default definePlugin({ services: { store: () => store } });
