import { type Static, Type } from "@pie/kernel";

export const MB = 1 << 20;

export const Settings = Type.Object({
  maxMB: Type.Number({ description: "The most that all checkpoints take up.", exclusiveMinimum: 0, default: 1024 }),
  maxDays: Type.Number({ description: "How long a checkpoint is kept.", exclusiveMinimum: 0, default: 30 }),
  maxFileMB: Type.Number({ description: "Larger files are left out.", minimum: 0, maximum: 400, default: 32 }),
  maxFiles: Type.Integer({
    description: "In a workspace with more files, only what file tools write is recorded.",
    minimum: 0,
    default: 200_000,
  }),
  copyMB: Type.Number({
    description: "How much a snapshot copies before it relies on git for the files that git has.",
    minimum: 0,
    default: 16,
  }),
});

export type Limits = Static<typeof Settings>;
