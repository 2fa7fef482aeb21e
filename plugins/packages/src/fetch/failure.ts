import { messageOf, PieError } from "@pie/kernel";

type NpmError = { code?: string | number; pkgid?: string; stderr?: string; uri?: string; url?: string };

/** What npm's libraries throw, as an error that names the cause. */
export function explain(what: string, cause: unknown): PieError {
  const fail = (code: string, reason: string, hint?: string): PieError =>
    new PieError(code, `Cannot get ${what}: ${reason.replace(/\/\/[^/@\s]*@/g, "//")}`, { hint, cause });
  if (cause instanceof PieError) return fail(cause.code, cause.message, cause.details.hint);
  const { code: given = "", pkgid = "", stderr } = cause as NpmError;
  const [code, message] = [String(given), messageOf(cause).split("\n")[0] ?? ""];

  if (code === "E404" && /^@pie\/|npm:@pie\//.test(pkgid)) {
    return fail(
      "package_not_found",
      `it needs ${pkgid}, which pie does not carry.`,
      "pie never takes @pie/* from the public registry.",
    );
  }
  if (code === "E404")
    return fail("package_not_found", `${pkgid || "it"} is not in the registry.`, "`pie search` finds plugins.");
  if (/^(ETARGET|ENOVERSIONS)$/.test(code)) return fail("version_not_found", message);
  if (code === "Z_DATA_ERROR" || code.startsWith("TAR_"))
    return fail("wrong_integrity", "it is damaged, or no tarball.");
  if (code === "EINTEGRITY") {
    return fail(
      "wrong_integrity",
      "its content is not what was promised.",
      "If it was changed on purpose, run `pie update`.",
    );
  }
  if (/^E40[13]$/.test(code))
    return fail("auth", `the registry refused (${code.slice(1)}).`, "Check the token in your .npmrc.");
  if (/^(ENOSPC|EDQUOT|EFBIG)$/.test(code)) return fail("disk_full", `there is no room on the disk (${message}).`);
  if (/^(ECONN|ENOTFOUND|EAI_|ETIMEDOUT|E.*TIMEOUT|FETCH_ERROR|ENOTCACHED|ENET|EHOST|E5\d\d)/.test(code)) {
    return fail(
      "registry_unreachable",
      `the server cannot be reached (${message}).`,
      "Check the network, and the registry in your .npmrc.",
    );
  }
  if (code === "ENOENT" && message.includes("package.json")) return fail("invalid_package", "it has no package.json.");
  return fail("install_failed", stderr?.trim() ? `${message}: ${stderr.trim()}` : message);
}
