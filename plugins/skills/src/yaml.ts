import { messageOf } from "@pie/kernel";
import { isMap, isNode, LineCounter, parseDocument } from "yaml";
import type { Field, Refuse } from "./document.ts";

/** An unquoted description with the lines that continue it, or an unquoted hint such as `[file] [line]`. */
const PROSE =
  /^(description:[ \t]+(?=[^\s"'|>[{&*!#])|argument-hint:[ \t]+(?=[^\s"'|>#]))(.*(?:\n+[ \t]+[^\s#].*)*)/gim;

/** People write "Use when: …" and "issue #12" there, which YAML would refuse or cut short. No line is added. */
const quoteProse = (frontmatter: string): string =>
  frontmatter.replace(
    PROSE,
    (_all, key: string, prose: string) => `${key}'${prose.replace(/[ \t]#( .*)?$/gm, "").replaceAll("'", "''")}'`,
  );

export function yamlFields(frontmatter: string, refuse: Refuse): Field[] {
  const lineCounter = new LineCounter();
  const source = quoteProse(frontmatter).trimEnd();
  const lineAt = (offset = 0): number => Math.max(0, lineCounter.linePos(offset).line - 1);
  // With the failsafe schema every scalar is text, so that a skill may be named 2048.
  const document = parseDocument(source, { schema: "failsafe", prettyErrors: false, logLevel: "silent", lineCounter });
  const { contents, errors } = document;
  if (errors[0]) refuse(lineAt(errors[0].pos[0]), errors[0].message);
  if (!contents) return [];
  if (!isMap(contents)) return refuse(0, "the frontmatter must be lines of key: value");
  return contents.items.map(({ key, value }) => {
    const line = lineAt(key.range[0]);
    try {
      return { key: String(key), value: isNode(value) ? value.toJS(document) : "", line };
    } catch (error) {
      return refuse(line, messageOf(error));
    }
  });
}
