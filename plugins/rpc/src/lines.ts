export const MAX_LINE_MB = 64;

/** Splits on LF alone, since JSON may hold the other line separators. An overlong line comes as undefined. */
export async function* linesOf(input: AsyncIterable<Uint8Array>): AsyncGenerator<string | undefined> {
  const decoder = new TextDecoder();
  let held: string | undefined = "";
  const hold = (text: string): void => {
    held = held === undefined || held.length + text.length > MAX_LINE_MB << 20 ? undefined : held + text;
  };
  for await (const bytes of input) {
    const [first = "", ...rest] = decoder.decode(bytes, { stream: true }).split("\n");
    hold(first);
    for (const next of rest) {
      yield held;
      held = next;
    }
  }
  yield held;
}
