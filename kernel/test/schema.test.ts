import { conform, Type } from "@pie/kernel";
import { expect, test } from "vitest";

const Edit = Type.Object({ oldText: Type.String(), newText: Type.String() });
const Schema = Type.Object({
  edits: Type.Optional(Type.Array(Edit)),
  paths: Type.Optional(Type.Array(Type.String())),
  text: Type.Optional(Type.String()),
  count: Type.Optional(Type.Integer({ minimum: 1, maximum: 9 })),
  on: Type.Optional(Type.Boolean()),
  level: Type.Optional(Type.Union([Type.Literal("low"), Type.Literal("high")])),
});
const edit = { oldText: "a", newText: "b" };

test.each([
  ["a list sent as JSON text", { edits: JSON.stringify([edit]) }, { edits: [edit] }],
  ["one object for a list", { edits: edit }, { edits: [edit] }],
  ["one object, as text, for a list", { edits: JSON.stringify(edit) }, { edits: [edit] }],
  ["one string for a list", { paths: "12" }, { paths: ["12"] }],
  ["numbers and booleans in quotes", { count: "3", on: "false" }, { count: 3, on: false }],
  ["null for a field left out", { count: null, level: null }, {}],
  ["a choice in capitals", { level: "HIGH" }, { level: "high" }],
  ["text that looks like JSON stays text", { text: "[1]" }, { text: "[1]" }],
])("mends %s", (_name, given, expected) => {
  expect(conform(Schema, given)).toEqual(expected);
});

test.each([
  [{ edits: [{ ...edit, all: true }] }, "edits.0.all: Unknown key; the known ones are oldText, newText."],
  [{ edits: [{ oldText: "a" }] }, 'edits.0: Does not have required property "newText".'],
  [{ count: 0 }, "count: 0 is less than 1."],
  [{ count: "1.5" }, "count: Got number"],
  [{ text: 1 }, 'text: Got number. Expected "string".'],
  [{ level: "medium" }, "level: Must be one of low, high."],
  [JSON.parse('{"__proto__": {"count": 1}}'), "__proto__: Unknown key"],
  [{ constructor: 1 }, "constructor: Unknown key"],
])("refuses %j", (given, complaint) => {
  expect(() => conform(Schema, given)).toThrow(complaint);
});

test("fills in defaults without touching the original, and takes plain JSON Schema with references", () => {
  const schema = {
    type: "object",
    $defs: { n: { type: "number" } },
    properties: { a: { $ref: "#/$defs/n" }, b: { default: 2 } },
  };
  const given = Object.freeze({ a: 1 });
  expect(conform(schema, given)).toEqual({ a: 1, b: 2 });
  expect(() => conform(schema, { a: "x" })).toThrow("a: Got string");
});
