import { cpSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { scratch } from "@pie/testkit";
import { expect, test } from "vitest";
import { packageFolders, packageJsonOf } from "../scripts/workspace.ts";
import { verdaccio } from "./registry.ts";
import { shellOf } from "./user.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const packages = [...packageFolders(root), root].map(packageJsonOf);
const { devDependencies: tools, version } = packageJsonOf(root);

const THIRD_PARTY = {
  "package.json": { name: "third-party", private: true, type: "module" },
  "tsconfig.json": {
    compilerOptions: { module: "nodenext", lib: ["esnext"], types: ["node"], strict: true, noEmit: true },
  },
  "use.ts": `
import { definePlugin, Type, tool } from "@pie/kernel";
import { KERNEL_VERSION } from "@pie/kernel/node";
import store from "@pie/store";
import { harness } from "@pie/testkit";

const save = tool({
  description: "Save.",
  input: Type.Object({ text: Type.String() }),
  async run({ text }, { service, cwd }) {
    const files = await service("store");
    // @ts-expect-error
    files.noSuchMethod;
    // @ts-expect-error
    text.toFixed;
    await files.replace(cwd + "/saved.txt", Buffer.from(text));
    return "Saved.";
  },
});
await using pie = await harness({ plugins: { store: store.default, mine: definePlugin({ tools: { save } }) } });
console.log((await pie.call("save", { text: "pie" })).text, pie.read("saved.txt"), KERNEL_VERSION);
`,
};

test("every package is published on its own, and works for a third party", { timeout: 600_000 }, async () => {
  await using registry = await verdaccio();
  using place = scratch(THIRD_PARTY);
  const sh = shellOf(place, registry);
  const release = (flags = "") => sh(`npm run -s release -- --registry ${registry.url} ${flags}`, root);
  const fromRegistry = (name) => fetch(`${registry.url}${name}`);
  await sh(`npm publish ${root}dist/packages/retry.tgz`);
  // The registry that is named wins over one that is configured.
  place.write({ "~/.npmrc": `${registry.npmrc}@pie:registry=${registry.url}not/here/\n` });

  const dry = await release("--dry-run");
  expect(dry.match(/would be published/g)).toHaveLength(packages.length - 1);
  expect((await fromRegistry("@pie/kernel")).status).toBe(404);

  const real = await release();
  expect(real).toContain(`= @pie/retry@${version} is there already`);
  for (const { name } of packages) {
    const { dist } = (await (await fromRegistry(name)).json()).versions[version];
    place.write({ "~/one.tgz": new Uint8Array(await (await fetch(dist.tarball)).arrayBuffer()) });
    expect(await sh("tar -xzOf ~/one.tgz package/LICENSE")).toBe(readFileSync(join(root, "LICENSE"), "utf8"));
  }

  const wanted = `@pie/kernel @pie/testkit @pie/store 'typescript@${tools.typescript}' '@types/node@${tools["@types/node"]}'`;
  await sh(`npm install ${wanted}`);
  await sh("node_modules/.bin/tsc --noEmit false --target es2022");
  expect(await sh("node use.js")).toBe(`Saved. pie ${version}\n`);

  await sh("npm install --global --prefix ~/prefix @pie/pie");
  await sh("~/prefix/bin/pie plugin new mine && ~/prefix/bin/pie plugin check mine");
});

test("a release needs a registry, and not the public one", async () => {
  await using registry = await verdaccio();
  using place = scratch();
  const sh = shellOf(place, registry);
  await expect(sh("npm run -s release", root)).rejects.toThrow("Name the registry");
  const lookalike = registry.url.replace("127.0.0.1", "npmjs.localhost");
  await expect(sh(`npm run -s release -- --dry-run --registry ${lookalike}`, root)).rejects.toThrow("not ours");
});

test("changesets give all packages one version, which the kernel's range and the changelogs follow", async () => {
  using place = scratch();
  const folders = packageFolders(root).map((folder) => relative(root, folder));
  for (const file of [".npmrc", ".changeset/config.json", "package-lock.json"])
    cpSync(join(root, file), place.path(file));
  for (const folder of [...folders, "."])
    cpSync(join(root, folder, "package.json"), place.path(`${folder}/package.json`));
  const sh = shellOf(place, { url: "", npmrc: "offline=true\n" });
  const bump = (name, kind, text) => {
    place.write({ ".changeset/change.md": `---\n"${name}": ${kind}\n---\n\n${text}\n` });
    return sh(`${root}node_modules/.bin/jiti ${root}scripts/bump.ts`);
  };
  const [major, minor] = version.split(".").map(Number);
  const [first, second] = [0, 1].map((patch) => `${major}.${minor + 1}.${patch}`);

  await bump("@pie/kernel", "minor", "Add a hook.\n\nIt runs last.");
  await bump("@pie/retry", "patch", "Wait longer.");

  const locked = JSON.parse(place.read("package-lock.json")).packages;
  for (const folder of [...folders, ""])
    expect([packageJsonOf(place.path(folder)).version, locked[folder].version]).toEqual([second, second]);
  expect(packageJsonOf(place.path("plugins/files"))).toMatchObject({
    peerDependencies: { "@pie/kernel": `^${second}` },
    pie: { kernel: `^${second}` },
  });
  expect(place.read("plugins/retry/CHANGELOG.md")).toContain("- Wait longer.");
  expect(place.read("CHANGELOG.md")).toBe(
    `# @pie/pie\n\n## ${second}\n\n### @pie/retry\n\n- Wait longer.\n\n## ${first}\n\n### @pie/kernel\n\n- Add a hook.\n\n  It runs last.\n`,
  );
});
