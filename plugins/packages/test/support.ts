import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Arborist from "@npmcli/arborist";
import { call, installed, scratch } from "@pie/testkit";
import pacote from "pacote";

const greetTool = { description: "Greet someone.", input: { type: "object", properties: {} }, effects: ["net"] };

/** The files of a built plugin whose `greet` tool gives the value of an expression. */
export function plugin(name, { version = "1.0.0", says = `"${name} ${version}"`, pie = {}, files = {}, ...json } = {}) {
  return {
    "package.json": {
      name,
      version,
      keywords: ["pie-plugin"],
      ...json,
      pie: { main: "index.cjs", tools: { greet: greetTool }, ...pie },
    },
    "index.cjs": `exports.default = { tools: { greet: { ...${JSON.stringify(greetTool)}, run: () => ${says} } } };`,
    ...files,
  };
}

export const library = (name, version, json = {}) => ({
  "package.json": { name, version, ...json },
  "index.js": `module.exports = "${name} ${version}";`,
});
export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

export async function pack(files) {
  using place = scratch(files);
  return await pacote.tarball(`file:${place.cwd}`, { Arborist, ignoreScripts: true });
}

/** A registry that can also misbehave: `intercept(request, response)` takes a request by returning true. */
export async function mockRegistry() {
  const [packuments, tarballs] = [new Map(), new Map()];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url.slice(1));
    registry.requests.push({ path, token: request.headers.authorization });
    if (registry.intercept?.(path, response)) return;
    const latest = [...packuments.values()].map((found) => ({ package: found.versions[found["dist-tags"].latest] }));
    const found = path.startsWith("-/v1/search") ? { objects: latest } : packuments.get(path);
    if (tarballs.has(path)) response.end(tarballs.get(path));
    else
      response
        .writeHead(found ? 200 : 404, { "content-type": "application/json", "cache-control": "max-age=300" })
        .end(JSON.stringify(found ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const registry = {
    url: `http://127.0.0.1:${server.address().port}/`,
    requests: [],
    packuments,
    tarballs,
    async publish(...packages) {
      for (const files of packages) {
        const json = files["package.json"];
        const path = `${json.name}/-/${json.name.split("/").at(-1)}-${json.version}.tgz`;
        tarballs.set(path, await pack(files));
        const dist = {
          tarball: registry.url + path,
          integrity: `sha512-${createHash("sha512").update(tarballs.get(path)).digest("base64")}`,
        };
        const hasInstallScript = Boolean(json.scripts?.postinstall);
        const versions = {
          ...packuments.get(json.name)?.versions,
          [json.version]: { ...json, dist, hasInstallScript },
        };
        packuments.set(json.name, { name: json.name, versions, "dist-tags": { latest: json.version } });
      }
    },
    close() {
      server.close().closeAllConnections();
    },
  };
  return registry;
}

/** A user of the real pie whose default registry is a mock. */
export async function withRegistry(...packages) {
  const registry = await mockRegistry();
  await registry.publish(...packages);
  const pie = await installed({ files: { "~/.npmrc": `registry=${registry.url}\nfetch-retries=0\n` } });
  return {
    ...pie,
    registry,
    json: async (...args) => JSON.parse((await pie.run([...args, "--json"])).stdout),
    greeting: (args, options) => greeting(pie, args, options),
    async [Symbol.asyncDispose]() {
      registry.close();
      await pie[Symbol.asyncDispose]();
    },
  };
}

export const GREET = call("use_tool", { name: "greet", args: {} });

/** What the model gets when it calls `greet`. */
export async function greeting(pie, args = [], options = {}) {
  pie.server.replies.splice(0, Number.POSITIVE_INFINITY, GREET, "Done.");
  await pie.run([...args, "Greet."], options);
  return pie.server.requests.at(-1).body.messages.at(-1).content;
}
