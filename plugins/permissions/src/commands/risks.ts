import { isLoopback, parseAddress } from "../hosts/address.ts";
import type { Word } from "./script.ts";
import { gitWords, hasFlag, isFlag, operandsOf, programOf, setOf, valuesOf } from "./words.ts";

const BY_PROGRAM: [programs: Set<string>, risk: string][] = [
  [setOf("sudo su doas pkexec runas chroot nsenter"), "it runs with another user's rights"],
  [
    setOf(`dd mkfs fdisk parted wipefs diskutil format shred mount umount shutdown reboot halt poweroff systemctl
      service launchctl crontab at schtasks reg iptables nft passwd useradd userdel usermod chown chgrp
      apt apt-get dpkg dnf yum pacman apk brew snap winget choco`),
    "it changes this machine",
  ],
  [setOf("pkill killall taskkill"), "it ends processes by name"],
  [
    setOf(`ssh scp sftp rsync nc ncat netcat socat telnet ftp docker podman kubectl helm terraform pulumi aws gcloud az
      gh iwr irm`),
    "it acts on other machines or services",
  ],
  [setOf("security secret-tool gpg pass"), "it handles credentials"],
  [setOf("del erase rd ri move copy ren"), "it changes files"],
  [setOf("pwsh powershell cmd fish nu osascript parallel iex start"), "it runs code that pie cannot read"],
];
const INTERPRETERS = /^(python[\d.]*|node(js)?|deno|bun|ruby|perl|php|lua|rscript)$/;
const HARMLESS_CMDLETS = /^((get|select|measure|format|sort|test|resolve|convertto|convertfrom)-|write-(output|host)$)/;

/** Why a command is too risky to run unasked where nothing confines it. */
export function riskOf(words: readonly Word[], foreignShell: boolean): string | undefined {
  const [program, args] = [programOf(words), words.slice(1)];
  const listed = BY_PROGRAM.find(([programs]) => programs.has(program.replace(/^mkfs\..*/, "mkfs")));
  if (listed) return listed[1];
  if (foreignShell && program.includes("-") && !HARMLESS_CMDLETS.test(program)) return "pie does not know what it does";
  if (INTERPRETERS.test(program) && runsInlineCode(args)) return "it runs code that pie cannot read";
  const values = valuesOf(args);
  switch (program) {
    case "rm":
    case "rmdir":
      return hasFlag(args, "-r", "-R", "--recursive") || values.includes("/s") ? "it removes whole folders" : undefined;
    case "find":
      return values.includes("-delete") ? "it deletes what it finds" : undefined;
    case "kill":
      return values.slice(1).some((id) => /^-\d+$/.test(id)) ? "it ends whole groups of processes" : undefined;
    case "awk":
    case "gawk":
      return values.some((code) => /system\s*\(|getline|print[^;}]{0,200}[>|]/.test(code))
        ? "its program may run commands or write files"
        : undefined;
    case "curl":
    case "wget":
      return staysLocal(args) ? undefined : "it reaches the network";
    case "git":
      return gitRisk(gitWords(words));
    default: {
      const global = /^(npm|pnpm|yarn|bun)$/.test(program) && values.some((arg) => /^(-g|--global|global)$/.test(arg));
      return global ? "it changes this machine" : undefined;
    }
  }
}

/** Code on its command line, or with no script named, on its standard input. */
function runsInlineCode(args: Word[]): boolean {
  const first = args.findIndex((word) => !isFlag(word));
  const flags = valuesOf(first < 0 ? args : args.slice(0, first));
  if (flags.some((flag) => /^(-[a-zA-Z]{0,3}[ceE]|-p$|-r$|--(eval|print))/.test(flag))) return true;
  if (first < 0) return !flags.some((flag) => /^(-[vVh]|-m.+|--(version|help|test))$/.test(flag));
  return /^(-|eval)$/.test(args[first]?.value ?? "-");
}

function staysLocal(args: Word[]): boolean {
  const isLocal = ({ value = "" }: Word): boolean => isLoopback(parseAddress(value)?.host ?? "");
  const couldBeHost = ({ value }: Word): boolean => value === undefined || /^\w+:\/\/|^[\w@:-]+\.[\w-]+/.test(value);
  const operands = operandsOf(args);
  return operands.some(isLocal) && operands.filter(couldBeHost).every(isLocal);
}

function gitRisk([subcommand, ...args]: Word[]): string | undefined {
  if (subcommand && subcommand.value === undefined) return "its subcommand is known only when it runs";
  const operands = valuesOf(operandsOf(args));
  const reads =
    hasFlag(args, "-l", "--list", "--get", "--get-all", "--get-regexp") || /^(get|list)$/.test(operands[0] ?? "");
  switch (subcommand?.value) {
    case "push":
      return "it changes a remote repository";
    case "credential":
      return "it handles credentials";
    case "config":
      return reads || (operands.length === 1 && !args.some(isFlag)) ? undefined : "it changes git's configuration";
    case "remote":
      return /^(add|set-url)$/.test(operands[0] ?? "") ? "it changes git's configuration" : undefined;
    default:
      return undefined;
  }
}

/** The files that a well-known program is told to change. */
export function changedBy(words: readonly Word[]): Word[] {
  const [program, args] = [programOf(words), words.slice(1)];
  const operands = operandsOf(args);
  const valueOf = (flags: RegExp): Word[] =>
    args.flatMap((word, i) => {
      const attached = flags.exec(word.value ?? "")?.[1];
      return attached === undefined ? [] : attached ? { text: attached, value: attached } : (args[i + 1] ?? []);
    });
  if (/^(rm|rmdir|unlink|mv|touch|tee|mkdir|chmod|truncate)$/.test(program)) return operands;
  if (/^(cp|ln|install)$/.test(program)) return [...operands.slice(-1), ...valueOf(/^(?:-t|--target-directory=?)(.*)/)];
  if (program === "sed" && valuesOf(args).some((flag) => /^(-[a-zA-Z]*i|--in)/.test(flag))) return operands.slice(1);
  if (program === "find") return valueOf(/^-f(?:print[f0]?|ls)()$/);
  if (program === "git") return valueOf(/^--output(?:=|$)(.*)/);
  return /^(sort|curl)$/.test(program) ? valueOf(/^(?:-[a-zA-Z]*?o|--output(?:=|$))(.*)/) : [];
}
