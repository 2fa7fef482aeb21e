// Left alone, PowerShell reports every failure as 1. `exit` would drop a table that it has not yet printed.
const KEEP_EXIT_CODE = "if (-not $?) { $Host.SetShouldExit($(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 })) }";

export function powerShellArgs(command: string): string[] {
  const script = [
    "[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new()",
    "$ProgressPreference = 'SilentlyContinue'",
    `$pieCommand = ${quote(command)}`,
    // Given an unfinished command, such as one with an open quote, -Command fails without a word.
    "try { $null = [ScriptBlock]::Create($pieCommand) } catch { $_.Exception.InnerException.Message; exit 1 }",
    `. ([ScriptBlock]::Create($pieCommand + ${quote(`\n\n${KEEP_EXIT_CODE}`)}))`,
  ];
  return ["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", script.join("\n")];
}

/** PowerShell takes curly quotes for straight ones. */
const quote = (text: string): string => `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;
