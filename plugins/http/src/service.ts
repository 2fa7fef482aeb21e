import type { IncomingMessage } from "node:http";
import type {} from "@pie/models";

export interface RequestOptions {
  /** POST if there is a body, else GET. */
  method?: string;
  headers?: Record<string, string>;
  body?: Uint8Array;
  signal: AbortSignal;
}

/** What an event meant: only "progress" resets the timers. After "whole" only trimmings may follow; after "done", nothing. */
export type Meaning = "progress" | "nothing" | "whole" | "done";

export interface JsonBody<Item> {
  /** A list that only grows, such as a request's messages. */
  history: readonly Item[];
  /** What goes in `messages` for one item. */
  convert: (item: Item, index: number) => object[];
  /** What goes before the history; it must not change. */
  lead?: object[];
  /** How many items will convert the same way next time; by default all. */
  settled?: number;
  /** The body's other fields. */
  fields: object;
}

export interface Http {
  /** Obeys the proxy variables, keeps connections alive and follows no redirect. */
  request(url: string, options: RequestOptions): Promise<IncomingMessage>;
  /**
   * Sends a request to a model and hands over each server-sent event, parsed, until the stream ends. Every failure,
   * also one inside the stream, is a PieError with one of the codes in this package's README.
   */
  stream<Event>(url: string, options: RequestOptions, onEvent: (event: Event) => Meaning): Promise<void>;
  /** `{"messages": […], …fields}`, encoding each item of the history once. It is valid until that history's next body. */
  jsonBody<Item>(body: JsonBody<Item>): Uint8Array;
}

declare module "@pie/kernel" {
  interface Services {
    http: Http;
  }
}
