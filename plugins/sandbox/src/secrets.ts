import { readFileSync } from "node:fs";

/** Keys to registries, forges and clouds, and the addresses of sockets that are out of reach. */
const WITHHELD = new RegExp(
  `^(${[
    "(NPM|NODE_AUTH|GH|GITHUB|GH_ENTERPRISE|GITLAB|CI_JOB|HF|VAULT|UV_PUBLISH|PYPI|AWS_SESSION)_TOKEN",
    "(NPM_CONFIG|YARN|CARGO_REGISTR|TWINE|UV|POETRY).*(TOKEN|PASSWORD|_AUTH|AUTH_IDENT).*",
    "AWS_SECRET_ACCESS_KEY|AZURE_CLIENT_SECRET|GEM_HOST_API_KEY|COMPOSER_AUTH",
    "SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|TMUX",
  ].join("|")})$`,
  "i",
);
const NAMES_SERVER = /INDEX|REGISTR|PROXY|FIND_LINKS/i;
const LOGIN_IN_URL = /(https?:\/\/|socks\w*:\/\/)[^/\s]*@/gi;

/** Files that hold both settings that tools need and, at times, a token. */
const SETTINGS_FILE =
  /\/(\.?npmrc|pnpm\/rc|\.yarnrc(\.yml)?|\.bunfig\.toml|pip\.conf|uv\.toml|\.cargo\/config\.toml|go\/env|\.gitconfig|git\/config|\.m2\/settings\.xml)$/;
const SECRET_LINE =
  /^(?![ \t]*\[).*(auth|authIdent|token|password|pass|secret|key|extraheader)["']?([ \t]*[=:]|[ \t]+["']).*$/gim;
const SECRET_ELEMENT = /<(servers|proxies|[\w.-]*(?:passw|passphrase|token|secret|key)[\w.-]*)>.*?<\/\1>/gis;

export function withoutSecrets(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept: NodeJS.ProcessEnv = {};
  for (const [name, value] of Object.entries(env)) {
    if (!WITHHELD.test(name)) kept[name] = NAMES_SERVER.test(name) ? value?.replace(LOGIN_IN_URL, "$1") : value;
  }
  return kept;
}

/** What commands get in place of a hidden file: a tool's settings without their secrets, or else nothing. */
export function standInFor(path: string): string {
  if (!SETTINGS_FILE.test(path)) return "";
  try {
    const secrets = path.endsWith(".xml") ? SECRET_ELEMENT : SECRET_LINE;
    return readFileSync(path, "utf8").replace(secrets, "").replace(LOGIN_IN_URL, "$1");
  } catch {
    return "";
  }
}
