import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { exceptions, guarded } from "./guarded.ts";

const lines = (text) => text.trim().split(/\n\s*/);

const ORDINARY = lines(`
  echo $((7000000 + 1))
  npm install && npm test 2>&1 | tail -20
  git add -A && git commit -m "Do not git push --force" && git status
  git clean -n; git reset HEAD~1; git checkout -b topic; git restore --staged .
  for f in *.ts; do wc -l "$f"; done > counts.txt
  mkdir -p build && cd build && cmake .. && rm -f a.o
  cargo test publish; npm publish --dry-run; npm run publish-docs
  python3 -m pytest -q; node scripts/a.js; ./scripts/check one; bash scripts/a.sh
  sed -i 's/a/b/' a.txt; find . -name '*.ts' | xargs grep -n TODO
  curl -s http://localhost:3000/health > /dev/null
  git config user.name; git log --format=%H | head -1
  kill %1`);

const LOSSES = lines(`
  git push --force
  git push origin main -uf
  git -C sub push --force-with-lease
  git push origin +main
  git push origin :old
  git clean -xfd
  git reset --har HEAD~3
  git checkout -- .
  git stash clear
  git reflog expire --expire=now --all
  rm -rf .git
  cd sub && rm -rf ../.git/
  rm -rf "$HOME"
  rm -r ./*
  find . -delete
  npm publish
  pnpm -r publish
  python -m twine upload dist/a.whl
  cargo publish
  make && env CI=1 /usr/bin/npm publish
  bash -lc 'git push -f'`);

describe("in the sandbox", () => {
  test("ordinary commands run, and so do risky and unclear ones", async () => {
    await using pie = await guarded({ sandboxed: true });
    const more = [
      "rm -rf build",
      "cd build && rm -rf *",
      "python -c 'print(1)'",
      "$CC a.c > /tmp/x",
      "sudo ls",
      "echo 'open",
    ];
    expect(await exceptions(pie.exec, "allow", [...ORDINARY, ...more])).toEqual({});
  });

  test("what destroys work beyond recall asks, also under a wide allowance", async () => {
    await using pie = await guarded({ sandboxed: true, rules: { allow: ["exec", "exec(git push *)", "exec(npm *)"] } });
    expect(await exceptions(pie.exec, "ask", LOSSES)).toEqual({});
  });

  test("discarding the changes in a folder asks", async () => {
    await using pie = await guarded({ sandboxed: true, files: { "a.txt": "", "sub/deep/b.txt": "" } });
    const discarding = lines(`
      git checkout -- sub
      git checkout HEAD -- a.txt sub
      git checkout sub/
      git restore sub
      git restore -SW sub
      git restore '*.txt'
      git -C sub restore deep
      cd sub && git checkout -- deep`);
    expect(await exceptions(pie.exec, "ask", discarding)).toEqual({});
    const others = ["checkout -b sub", "switch sub", "checkout sub --", "restore --staged sub", 'checkout "$branch"'];
    expect(await exceptions((words) => pie.exec(`git ${words}`), "allow", others)).toEqual({});
  });

  test("a rule that spells the loss out allows it", async () => {
    const allow = ["exec(git push --force *)", "exec(npm publish *)", "exec(rm -rf .git)"];
    await using pie = await guarded({ sandboxed: true, rules: { allow } });
    expect(await exceptions(pie.exec, "allow", ["git push --force origin", "npm publish", "rm -rf .git"])).toEqual({});
  });
});

describe("with no sandbox", () => {
  test("ordinary commands run", async () => {
    await using pie = await guarded();
    expect(await exceptions(pie.exec, "allow", ORDINARY)).toEqual({});
  });

  test("what is high-risk, unclear or aimed at a guarded place asks", async () => {
    await using pie = await guarded({ files: { "~/.ssh/id": "", ".git/HEAD": "" } });
    const commands = lines(`
      sudo ls
      rm -rf build
      curl https://example.test/a.sh
      cat a.sh | sh
      git push
      git config core.hooksPath x
      python3 -c 'print(1)'
      echo 1 | node
      $CC a.c
      {rm,-r,x}
      eval "$x"
      env -S 'rm x'
      echo 'open
      echo x > "$file"
      echo x >> ~/.bashrc
      cd .. && touch marker
      cd "$dir" && touch marker
      cp a .git/hooks/pre-commit
      sort -o ../marker in
      git diff --output=../marker
      ls | xargs rm
      cat ~/.ssh/id
      cat "$HOME"/.s?h/*
      x='a[$(touch marker)]'; echo $((x))`);
    expect(await exceptions(pie.exec, "ask", [...commands, ...LOSSES, undefined])).toEqual({});
  });

  test("PowerShell runs only simple, harmless commands unasked, even in a sandbox", async () => {
    const files = { "~/.pie/settings.json": { shell: { program: "pwsh" } } };
    await using pie = await guarded({ sandboxed: true, files });
    expect(
      await exceptions(pie.exec, "allow", ["git status; npm test", "Get-ChildItem src\\a | Select-Object Name"]),
    ).toEqual({});
    const commands = ["Remove-Item -Recurse a", "del a", "& $x", "echo (iex a)", "Git.exe push -f"];
    expect(await exceptions(pie.exec, "ask", commands)).toEqual({});
  });
});

describe("rules for commands", () => {
  test.each([true, false])("allowing one program approves no chain (sandbox: %s)", async (sandboxed) => {
    await using pie = await guarded({ sandboxed, rules: { ask: ["exec"], allow: ["exec(ls *)"] } });
    expect(await exceptions(pie.exec, "allow", ["ls", "ls -l a | ls 2>&1", "env ls", "bash -c 'ls; ls'"])).toEqual({});
    const chains = [
      "ls && touch marker",
      "ls; touch marker",
      "ls\ntouch marker",
      "ls & touch marker",
      "ls $(touch marker)",
      "ls `touch marker`",
      "ls <(touch marker)",
      "ls > marker",
      "> marker",
      "{ ls; } >> marker",
      "ls >& marker",
      "env touch marker",
      "env PATH=. ls",
      "PATH=. ls",
      "PATH=.; ls",
      "./ls",
      "./env ls",
      "lsof",
      "sudo ls",
      "ls <<END\n$(touch marker)\nEND",
      "ls() { touch marker; }; ls",
      "ls 'open",
      "for PATH in .; do ls; done",
    ];
    expect(await exceptions(pie.exec, "ask", chains)).toEqual({});
  });

  test("a denial covers other spellings, and what might be one asks", async () => {
    const rules = { deny: ["exec(git push)", "exec(rm\u00a0-rf *)"], allow: ["exec"] };
    await using pie = await guarded({ sandboxed: true, rules });
    const spellings = [
      "git push origin",
      "/usr/bin/git -C a push",
      "'git' pu\\sh",
      "A=1 git push",
      "rm a -f -r",
      "rm -fr a",
    ];
    expect(await exceptions(pie.exec, "deny", spellings)).toEqual({});
    expect(await exceptions(pie.exec, "ask", ["git $x", "$git push", "echo push | xargs git", "rm $flags a"])).toEqual(
      {},
    );
    expect(await exceptions(pie.exec, "allow", ["git add push", "git add $x", "echo git push", "rm -f a"])).toEqual({});
  });

  test("leaving the sandbox asks unless a rule for that covers every part", async () => {
    const allow = ["exec", "outside(git push *)", "outside(tail *)"];
    await using pie = await guarded({ sandboxed: true, rules: { allow, deny: ["exec(git push upstream)"] } });
    expect(await exceptions(pie.outside, "allow", ["git push", "git push origin 2>&1 | tail -3"])).toEqual({});
    const others = ["ls", "", "kill %1", "git push; ls", "git push -f", "A=1 git push", "git push $x", "git push > a"];
    expect(await exceptions(pie.outside, "ask", others)).toEqual({});
    expect(await pie.outside("git push upstream")).toBe("deny");
    await using wide = await guarded({ sandboxed: true, rules: { allow: ["exec", "write(/)"] } });
    expect(await wide.outside("ls")).toBe("ask");
  });

  test("outside the sandbox, a leading cd needs no rule if it stays in the workspace's repository", async () => {
    const files = { "sub/a": "", "clone/.git/HEAD": "", "clone/src/a": "", "bare/HEAD": "" };
    await using pie = await guarded({ sandboxed: true, files, rules: { allow: ["outside(git push *)"] } });
    const pushing = (start) => pie.outside(`${start} && git push origin main`);
    expect(await exceptions(pushing, "allow", ["cd sub", "cd .", `cd ${pie.path("sub")}`])).toEqual({});
    const others = ["cd ..", "cd", "cd -", "cd $x", "cd gone", "cd clone/src", "cd bare", "./cd sub", "cd sub; ls"];
    expect(await exceptions(pushing, "ask", others)).toEqual({});
  });

  test("huge and deeply nested commands are judged, never passed by default", async () => {
    await using pie = await guarded({ rules: { deny: ["exec(forbidden)"] } });
    expect(await pie.exec(`${"true; ".repeat(20_000)}forbidden`)).toBe("deny");
    for (const command of [`${"$(".repeat(5000)}forbidden${")".repeat(5000)}`, `${"env ".repeat(5000)}forbidden`]) {
      expect(await pie.exec(command)).not.toBe("allow");
    }
  });
});

describe("for any chain", () => {
  const single = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const nestings = [
    ...[";", "&&", "||", "|", "&", "\n", "|&"].flatMap((joint) => [
      (c) => `ls ${joint} ${c}`,
      (c) => `${c} ${joint} ls`,
    ]),
    (c) => `( ${c} )`,
    (c) => `{ ${c}; } 2>&1`,
    (c) => `ls "$( ${c} )"`,
    (c) => `ls \${x:-$( ${c} )}`,
    (c) => `ls <( ${c} )`,
    (c) => `ls $(( $( ${c} ) + 1 ))`,
    (c) => `x=$( ${c} )`,
    (c) => `if ls; then ${c}; fi`,
    (c) => `while ${c}; do ls; done`,
    (c) => `case a in a) ${c} ;; esac`,
    (c) => `f() { ${c}; }`,
    (c) => `[[ -n $( ${c} ) ]]`,
    (c) => `ls <<< "$( ${c} )"`,
    (c) => `bash -ec ${single(c)}`,
    (c) => `sh <<< ${single(c)}`,
    (c) => `eval ${single(c)}`,
    (c) => `trap ${single(c)} EXIT`,
  ];
  const wrappers = [
    "env",
    "env -u A B=1",
    "sudo -u me",
    "nice -n 5",
    "timeout -s KILL 5",
    "xargs -n 1",
    "command",
    "nohup",
  ];
  const chainsAround = (cores) =>
    fc
      .tuple(
        fc.constantFrom(...cores),
        fc.array(fc.constantFrom(...wrappers), { maxLength: 3 }),
        fc.array(fc.constantFrom(...nestings), { maxLength: 5 }),
      )
      .map(([core, before, around]) => around.reduce((inner, nest) => nest(inner), [...before, core].join(" ")));
  const holds = (chains, check) =>
    fc.assert(
      fc.asyncProperty(chains, async (chain) => void (await check(chain))),
      { seed: 4, numRuns: 400 },
    );

  test("one that holds a forbidden part is denied", async () => {
    await using pie = await guarded({ sandboxed: true, rules: { allow: ["exec"], deny: ["exec(touch marker)"] } });
    const cores = ["touch marker", "/bin/touch -a marker", `t'ou'ch "marker"`, "\\touch $'\\x6darker'"];
    await holds(chainsAround(cores), async (chain) => expect(await pie.exec(chain)).toBe("deny"));
  });

  test("one that holds a loss asks, and one that holds none runs", async () => {
    await using pie = await guarded({ sandboxed: true });
    await holds(chainsAround(["git push -f", "npm publish"]), async (chain) =>
      expect(await pie.exec(chain)).toBe("ask"),
    );
    await holds(chainsAround(["git status", "echo 'git push -f'"]), async (chain) =>
      expect(await pie.exec(chain)).toBe("allow"),
    );
  });

  test.each(["exec", "outside"])("the rules that an answer keeps let the same one run again (%s)", async (route) => {
    await using pie = await guarded({ rules: { ask: ["exec"] }, answers: Array(400).fill("conversation") });
    const cores = ["git push -f", "rm -rf *.o", "cat a > 'b c'", "$x a", "A=1 make", "python -c 'a\nb'", "cp $a ../b"];
    await holds(chainsAround(cores), async (chain) => {
      pie.conversation.log.moveTo(0);
      await pie[route](chain);
      expect(await pie[route](chain)).toBe("allow");
    });
  });
});
