/** Something that `pie plugin check` found. An error fails the check. */
export interface Finding {
  level: "error" | "warning";
  code: string;
  message: string;
  hint?: string;
}

export const error = (code: string, message: string, hint?: string): Finding => ({
  level: "error",
  code,
  message,
  hint,
});
export const warning = (code: string, message: string, hint?: string): Finding => ({
  ...error(code, message, hint),
  level: "warning",
});
