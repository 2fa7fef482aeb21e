// Builds, packs, checks and publishes every package: `npm run release -- --registry URL [--tag TAG] [--dry-run]`.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { type Message, publint } from "publint";
import { formatMessage } from "publint/utils";
import { npm } from "./npm.ts";
import { packageFolders, packageJsonOf } from "./workspace.ts";

type Packed = { id: string; tarball: string };

const USAGE = "npm run release -- --registry URL [--tag TAG] [--dry-run]";
const root = resolve(fileURLToPath(import.meta.url), "../..");

function registryFlags(registry = ""): string[] {
  if (!/^https?:/.test(registry) || !URL.canParse(registry)) throw new Error(`Name the registry: ${USAGE}`);
  if (/(^|\.)(npmjs|yarnpkg)\./.test(new URL(registry).hostname))
    throw new Error("The @pie scope on the public registry is not ours. Name a registry where it is.");
  // A scope's registry in an .npmrc would win over --registry alone.
  return [`--registry=${registry}`, `--@pie:registry=${registry}`];
}

function packed(folder: string, tarball: string): Packed {
  const { name, version } = packageJsonOf(folder);
  return { id: `${name}@${version}`, tarball };
}

/** The tarballs that the distribution carries are published as they are, so both ways of installing get the same bytes. */
async function pack(out: string): Promise<Packed[]> {
  // Its `prepare` script builds whatever has changed.
  const flags = ["--ignore-scripts=false", "--dry-run=false", "--loglevel=error", "--pack-destination", out];
  if (!(await npm(["pack", ...flags], root)).ok) throw new Error("The build failed.");
  const carried = (folder: string): Packed => packed(folder, join(root, "dist/packages", `${basename(folder)}.tgz`));
  return [...packageFolders(root).map(carried), ...readdirSync(out).map((file) => packed(root, join(out, file)))];
}

/** The distribution holds whole packages: pie's own, which are linted by themselves, and jiti. */
const isOurs = ({ code, args }: Message): boolean =>
  code !== "NESTED_PACKAGE_JSON_FIELD_IGNORED" &&
  !("actualFilePath" in args && args.actualFilePath?.startsWith("/node_modules/"));

async function lint({ id, tarball }: Packed): Promise<string[]> {
  const bytes = new Uint8Array(readFileSync(tarball)).buffer;
  const { messages, pkg } = await publint({ pack: { tarball: bytes }, level: "warning" });
  return messages.filter(isOurs).map((message) => `${id}: ${formatMessage(message, pkg)}`);
}

async function isPublished({ id }: Packed, registry: string[]): Promise<boolean> {
  const { ok, stdout } = await npm(["view", id, "version", "--json", "--loglevel=silent", ...registry], root);
  if (ok) return stdout.trim() !== "";
  const { error }: { error?: { code: string; summary: string } } = JSON.parse(stdout.trim() || "{}");
  if (error?.code === "E404") return false;
  throw new Error(`Cannot ask the registry about ${id}: ${error?.summary ?? "npm failed"}`);
}

async function release(out: string): Promise<void> {
  const { values } = parseArgs({
    options: { registry: { type: "string" }, tag: { type: "string" }, "dry-run": { type: "boolean" } },
  });
  const registry = registryFlags(values.registry);
  // Without the `--`, npm takes --dry-run for itself.
  const isDry = values["dry-run"] || process.env.npm_config_dry_run === "true";
  const packages = await pack(out);
  const problems = (await Promise.all(packages.map(lint))).flat();
  if (problems.length > 0)
    throw new Error(["publint found problems, so nothing was published.", ...problems].join("\n"));

  const published = await Promise.all(packages.map((one) => isPublished(one, registry)));
  const flags = [...registry, "--access=public", "--loglevel=error", ...(values.tag ? [`--tag=${values.tag}`] : [])];
  for (const [index, { id, tarball }] of packages.entries()) {
    if (published[index]) console.log(`= ${id} is there already`);
    else if (isDry) console.log(`+ ${id} would be published`);
    else if (!(await npm(["publish", tarball, ...flags], root, "inherit")).ok)
      throw new Error(`${id} was not published. Running this again goes on from there.`);
  }
}

const out = mkdtempSync(join(tmpdir(), "pie-release-"));
try {
  await release(out);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  rmSync(out, { recursive: true });
}
