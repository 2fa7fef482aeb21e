import { dirname, join } from "node:path";
import { repositoryAt } from "../places/git.ts";
import { gitConfig } from "../places/git-config.ts";
import { entriesOf, textIn } from "../places/paths.ts";
import type { Site } from "../places/site.ts";
import { query } from "../query.ts";

/** A server that the user's own tools name. `listing` is a page of it that says where its downloads are. */
export type Registry = { url: string; listing?: string };

const captured = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].flatMap(([, it]) => it ?? []);
const urlsIn = (text: string): string[] => captured(text, /(https?:\/\/[^\s"',|<>\\)]+)/g);
const plain = (url: string): Registry => ({ url });
const page = (url: string, name: string): Registry => ({ url, listing: `${url.replace(/\/$/, "")}/${name}` });
const pythonIndex = (url: string): Registry => page(url, "pip/");
const variables = ({ env }: Site, names: RegExp): string =>
  Object.entries(env)
    .flatMap(([name, value]) => (names.test(name) ? [value] : []))
    .join(" ");

function liesInRepository(folder: string, site: Site): boolean {
  const parent = dirname(folder);
  if (parent === folder || parent === site.userHome) return false;
  return repositoryAt(parent) !== undefined || liesInRepository(parent, site);
}

/** Quickest first. None of them reads a file of the project, but for git's configuration, which is read-only. */
export const SOURCES: Record<string, (site: Site) => Registry[] | Promise<Registry[]>> = {
  async git(site) {
    const repository = repositoryAt(site.top);
    // A command could have made a repository that lies inside another's workspace.
    const planted = repository?.own === join(site.top, ".git") && liesInRepository(site.top, site);
    const settings = repository && !planted ? await gitConfig(site, repository) : [];
    return settings.flatMap(({ key, value }) => {
      const url = /^remote\..+\.(push)?url$/.test(key) ? value : "";
      // What is cloned over ssh is fetched over https inside the sandbox, which has no keys.
      const overSsh = /^(?:ssh:\/\/)(?:[^@/]+@)?([^:/]+)|^(?:[^@/:]+@)?([\w.-]{2,}):(?!\/\/|:)/.exec(url);
      return (overSsh ? [`https://${overSsh[1] ?? overSsh[2]}`] : urlsIn(url)).map(plain);
    });
  },

  cargo(site) {
    const home = site.env.CARGO_HOME || join(site.userHome, ".cargo");
    const config = ["config.toml", "config"].map((name) => textIn(join(home, name))).join("\n");
    const named = captured(config, /^\s*(?:[\w.-]+\.)?(?:index|registry)\s*=(.*)/gm).join(" ");
    const indexes = urlsIn(`${named} ${variables(site, /^CARGO_REGISTRIES_\w+_INDEX$/)}`);
    // Cargo does not print its default index, but names a folder after each one that it has used.
    const used = entriesOf(join(home, "registry", "index")).flatMap(({ name }) => {
      const downloads = downloadsIn(textIn(join(home, "registry", "index", name, "config.json")));
      return downloads[0] ? [`https://${name.replace(/-[\da-f]{16}$/, "")}`, ...downloads] : [];
    });
    return [...indexes.map((url) => page(url, "config.json")), ...used.map(plain)];
  },

  maven: ({ userHome }) =>
    captured(textIn(join(userHome, ".m2", "settings.xml")).replace(/<!--[\s\S]*?-->/g, ""), /<url>\s*([^<\s]+)/g).map(
      plain,
    ),

  uv(site) {
    const config = textIn(join(site.env.XDG_CONFIG_HOME || join(site.userHome, ".config"), "uv", "uv.toml"));
    const named = captured(config, /^\s*(?:(?:extra-)?index-)?url\s*=(.*)/gm).join(" ");
    return urlsIn(`${named} ${variables(site, /^UV_(DEFAULT_INDEX|INDEX|(EXTRA_)?INDEX_URL)$/)}`).map(pythonIndex);
  },

  async go(site) {
    const [proxies = "", checksums = ""] = (await query(site, "go", ["env", "GOPROXY", "GOSUMDB"])).split("\n");
    const database = captured(checksums, /^([\w-]+\.[\w.-]+)/g).map((host) => `https://${host}`);
    return [...urlsIn(`${proxies} ${checksums}`), ...database].map(plain);
  },

  async npm(site) {
    const config = await query(site, "npm", ["config", "list", "--json", "--no-update-notifier", "--logs-max=0"]);
    return captured(config, /"(?:@[^"]+:)?registry": "([^"]+)"/g).map(plain);
  },

  async pip(site) {
    const pip = async (...args: string[]): Promise<string> =>
      (await query(site, "pip3", args)) || query(site, "pip", args);
    // Only its help tells the index that it uses when none is configured.
    const [help, config] = await Promise.all([pip("install", "--help"), pip("config", "list")]);
    const usual = captured(help.replace(/\s+/g, ""), /--index-url<url>[^(]*\(default([^)]+)\)/g);
    return urlsIn([...usual, ...captured(config, /index-url=(.*)/g)].join(" ")).map(pythonIndex);
  },

  yarn: async (site) =>
    [
      ...urlsIn(await query(site, "yarn", ["config", "get", "registry"])),
      ...captured(textIn(join(site.userHome, ".yarnrc.yml")), /^\s*npmRegistryServer:(.*)/gm).flatMap(urlsIn),
    ].map(plain),

  gem: async (site) => urlsIn(await query(site, "gem", ["sources"])).map(plain),
};

/** The download addresses in a cargo index's config.json, or on a Python index's page for one package. */
export const downloadsIn = (listing: string): string[] =>
  captured(listing, /(?:"dl"\s*:\s*|<a\s[^>]{0,200}?href=)"(https?:\/\/[^"/]+)/g);
