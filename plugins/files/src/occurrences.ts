/** A prefix of one or more needles. */
interface Prefix {
  length: number;
  /** Most prefixes go on in one way only, and a map for each would take several times the memory. */
  code?: number;
  next?: Prefix;
  branches?: Map<number, Prefix>;
  /** The longest other prefix that this one ends with. */
  fallback?: Prefix;
  /** The longest whole needle that this one ends with, itself included. */
  needle?: Prefix;
  /** Where it was found, if it is a whole needle. */
  starts?: number[];
}

/**
 * Where each needle starts, overlaps included. The search ends once any of them has been found `most` times.
 * This is Aho and Corasick's single pass: an `indexOf` for each of many edits would take seconds on a large file.
 */
export function occurrences(text: string, needles: string[], most: number): number[][] {
  const root: Prefix = { length: 0 };
  const found = needles.map((needle) => insert(root, needle));
  linkFallbacks(root);
  let state = root;
  for (let at = 0; at < text.length; at++) {
    state = advance(state, text.charCodeAt(at)) ?? root;
    for (let hit = state.needle; hit?.starts; hit = hit.fallback?.needle) {
      hit.starts.push(at + 1 - hit.length);
      if (hit.starts.length === most) return found;
    }
  }
  return found;
}

const child = (prefix: Prefix, code: number): Prefix | undefined =>
  prefix.code === code ? prefix.next : prefix.branches?.get(code);

/** The longest prefix that is matched after one more character. */
function advance(from: Prefix | undefined, code: number): Prefix | undefined {
  for (let prefix = from; prefix; prefix = prefix.fallback) {
    const longer = child(prefix, code);
    if (longer) return longer;
  }
  return undefined;
}

/** Gives the list that the needle's places will be put in. */
function insert(root: Prefix, needle: string): number[] {
  let prefix = root;
  for (let at = 0; at < needle.length; at++) {
    const code = needle.charCodeAt(at);
    prefix = child(prefix, code) ?? extend(prefix, code);
  }
  return (prefix.starts ??= []);
}

function extend(prefix: Prefix, code: number): Prefix {
  const longer: Prefix = { length: prefix.length + 1 };
  if (prefix.next) (prefix.branches ??= new Map()).set(code, longer);
  else [prefix.code, prefix.next] = [code, longer];
  return longer;
}

/** Shortest first, since each prefix's fallback is found from its parent's. */
function linkFallbacks(root: Prefix): void {
  const queue = [root];
  const link = (parent: Prefix, code: number, prefix: Prefix): void => {
    prefix.fallback = advance(parent.fallback, code) ?? root;
    prefix.needle = prefix.starts ? prefix : prefix.fallback.needle;
    queue.push(prefix);
  };
  for (const parent of queue) {
    if (parent.next && parent.code !== undefined) link(parent, parent.code, parent.next);
    for (const [code, prefix] of parent.branches ?? []) link(parent, code, prefix);
  }
}
