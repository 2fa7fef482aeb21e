import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Surroundings } from "@pie/kernel";
import { entriesOf, fold, textIn } from "./paths.ts";

const words = (text: string): string[] => text.trim().split(/\s+/);

const IN_HOME = words(`
  .ssh .gnupg .netrc _netrc .git-credentials .git-credential-cache .password-store .pgpass .my.cnf .vault-token
  .aws .azure .kube .oci .docker/config.json .terraformrc .terraform.d/credentials.tfrc.json .pulumi/credentials.json
  .boto .s3cfg .fly .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .composer/auth.json
  .cache/huggingface/token .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .pi/agent/auth.json
  .local/share/keyrings .local/share/kwalletd .local/share/gem/credentials .local/share/uv/credentials .pki
  .mozilla .thunderbird snap/firefox snap/chromium .var/app .Xauthority .bash_history .zsh_history`);

const IN_CONFIG = words(`
  git/credentials gh hub glab-cli gcloud doctl hcloud rclone op sops containers/auth.json helm/registry
  composer/auth.json pypoetry/auth.toml github-copilot
  google-chrome chromium BraveSoftware microsoft-edge vivaldi opera mozilla`);

const ON_PLATFORM: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: [
    ...words("Keychains Cookies Safari Containers/com.apple.Safari").map((name) => `Library/${name}`),
    ...["Google/Chrome", "Chromium", "Firefox", "BraveSoftware", "Microsoft Edge", "Arc"].map(
      (name) => `Library/Application Support/${name}`,
    ),
  ],
  win32: [
    ...["Mozilla", "gcloud", "GitHub CLI", "Microsoft/Credentials"].map((name) => `AppData/Roaming/${name}`),
    ...["Google/Chrome", "Microsoft/Edge", "BraveSoftware"].map((name) => `AppData/Local/${name}`),
  ],
};

/** Variables that move a store. */
const MOVED_BY = words(`
  AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG
  AZURE_CONFIG_DIR KUBECONFIG GH_CONFIG_DIR GNUPGHOME NETRC PGPASSFILE PASSWORD_STORE_DIR`);

/** Settings that tools need, and that are hidden only while they hold a secret. */
const MIXED_IN_HOME = words(`
  .npmrc .yarnrc .yarnrc.yml .bunfig.toml .pip/pip.conf .cargo/config.toml .m2/settings.xml
  .gradle/gradle.properties .gemrc .bundle/config .condarc .nuget/NuGet/NuGet.Config .gitconfig`);
const MIXED_IN_CONFIG = words("pip/pip.conf uv/uv.toml go/env pnpm/rc git/config");
const SECRET =
  /(_auth|token|password|secret|authIdent|apikey)["']?\s*[=:>]|_authToken|"ClearTextPassword"|authorization:|https?:\/\/[^/\s@]+@/i;

/** All else in pie's home is hidden, so that what a plugin stores there is safe without being listed. */
const OPEN_IN_PIE = new Set(words("AGENTS.md skills prompts themes extensions packages undo cache sandbox"));

/** Where credentials are kept, as far as they exist now. */
export function credentialStores({ env, home }: Surroundings, userHome: string): string[] {
  const config = env.XDG_CONFIG_HOME || join(userHome, ".config");
  const [inHome, inConfig] = [candidatesIn(userHome), candidatesIn(config)];
  const stores = [
    ...inHome([...IN_HOME, ...(ON_PLATFORM[process.platform] ?? [])]),
    ...inConfig(IN_CONFIG),
    ...MOVED_BY.flatMap((name) => env[name]?.split(delimiter) ?? []),
    env.CARGO_HOME && join(env.CARGO_HOME, "credentials.toml"),
    env.DOCKER_CONFIG && join(env.DOCKER_CONFIG, "config.json"),
    "/run/secrets",
  ];
  const mixed = [
    ...inHome(MIXED_IN_HOME),
    ...inConfig(MIXED_IN_CONFIG),
    env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig,
    env.PIP_CONFIG_FILE,
  ];
  const own = [...new Set([home, join(userHome, ".pie")])].flatMap((folder) =>
    entriesOf(folder).flatMap(({ name }) => (OPEN_IN_PIE.has(name) ? [] : [join(folder, name)])),
  );
  const isPresent = (path?: string): path is string => !!path && isAbsolute(path) && existsSync(path);
  return [...own, ...stores.filter(isPresent), ...mixed.filter(isPresent).filter((path) => SECRET.test(textIn(path)))];
}

/** One listing rules out most names, and is quicker than a look for each. */
function candidatesIn(folder: string): (names: string[]) => string[] {
  const present = new Set(entriesOf(folder).map(({ name }) => fold(name)));
  return (names) =>
    names.filter((name) => present.has(fold(name.split("/", 1)[0] ?? ""))).map((name) => join(folder, name));
}
