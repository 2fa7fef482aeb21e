export interface Template {
  /** Without its slash. */
  name: string;
  description: string;
  /** What to type after it, such as "<file> [focus]". */
  argumentHint?: string;
  /** "user", "project" or "plugin:NAME". */
  source: string;
  path: string;
}

declare module "@pie/kernel" {
  interface Services {
    /** To run a template, give the conversation "/name args" as a prompt. */
    templates: { list(): Promise<Template[]> };
  }
}
