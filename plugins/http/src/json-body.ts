import type { JsonBody } from "./service.ts";

/** The start of a history's body, as bytes, with room to grow. */
interface Encoded {
  bytes: Buffer;
  length: number;
  items: number;
}

const OPENING = '{"messages":[';
const encodings = new WeakMap<object, Encoded>();

/** Without this, each turn would encode the whole conversation again. */
export function jsonBody<Item>({
  history,
  convert,
  lead = [],
  settled = history.length,
  fields,
}: JsonBody<Item>): Uint8Array {
  let kept = encodings.get(history);
  if (!kept) {
    kept = { bytes: Buffer.from(OPENING), length: OPENING.length, items: 0 };
    addMessages(kept, lead);
    encodings.set(history, kept);
  }
  const addItems = (encoded: Encoded, upTo: number): void => {
    for (const item of history.slice(encoded.items, upTo)) addMessages(encoded, convert(item, encoded.items++));
  };
  addItems(kept, settled);
  const whole = { ...kept };
  addItems(whole, history.length);
  const rest = JSON.stringify(fields).slice(1);
  add(whole, rest === "}" ? "]}" : `],${rest}`);
  kept.bytes = whole.bytes;
  return whole.bytes.subarray(0, whole.length);
}

function addMessages(encoded: Encoded, messages: object[]): void {
  for (const message of messages) {
    if (encoded.length > OPENING.length) add(encoded, ",");
    add(encoded, JSON.stringify(message));
  }
}

function add(encoded: Encoded, text: string): void {
  // No UTF-16 unit takes more than three bytes, and room that is never written costs no memory.
  const most = encoded.length + text.length * 3;
  if (most > encoded.bytes.length) {
    const larger = Buffer.allocUnsafeSlow(most * 4);
    encoded.bytes.copy(larger, 0, 0, encoded.length);
    encoded.bytes = larger;
  }
  encoded.length += encoded.bytes.write(text, encoded.length);
}
