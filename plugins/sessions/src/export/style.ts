export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --panel: #f5f6f8; --line: #d9dde3; --text: #1d2129; --soft: #5b6472;
  --accent: #2457c5; --prompt: #edf2fd; --added: #dcf5e3; --removed: #fde4e4; --failed: #b3261e; --label: #ffe9a8; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --panel: #1c2027; --line: #333a45; --text: #e2e5ea; --soft: #9aa3b1;
    --accent: #8fb2ff; --prompt: #1c2740; --added: #173524; --removed: #422024; --failed: #ff9a92; --label: #55451a; }
}
* { box-sizing: border-box; }
body { display: grid; grid-template: "header header" "nav main" "nav footer" 1fr / 18rem minmax(0, 1fr); gap: 0 2.5rem;
  max-width: 76rem; margin: 0 auto; padding: 0 1.5rem; background: var(--page); color: var(--text);
  font: 15px/1.55 system-ui, sans-serif; overflow-wrap: anywhere; }
a { color: inherit; text-decoration: none; }
mark { padding: 0 .5em; border-radius: 1em; background: var(--label); color: var(--text); font-size: 12px; font-weight: 400; }
code, pre, dt, figcaption { font: 13px/1.5 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
pre { margin: 0; padding: .6rem .8rem; border-radius: 6px; background: var(--panel); white-space: pre-wrap; tab-size: 4; }
img { display: block; max-width: 100%; margin: .5rem 0; border-radius: 6px; }
summary { overflow: hidden; padding: .15rem 0; color: var(--soft); font-size: 13px; text-overflow: ellipsis;
  white-space: nowrap; cursor: pointer; }
summary:hover { color: var(--text); }

header { grid-area: header; margin-bottom: 1.25rem; padding: 1.75rem 0 1rem; border-bottom: 1px solid var(--line); }
header h1 { margin: 0; font-size: 1.45rem; line-height: 1.3; }
header p { display: flex; flex-wrap: wrap; gap: 0 1.25rem; margin: .35rem 0 0; color: var(--soft); font-size: 13px; }
footer { grid-area: footer; padding: 2rem 0; color: var(--soft); font-size: 12px; }

nav { grid-area: nav; position: sticky; top: 1rem; align-self: start; max-height: calc(100vh - 2rem); overflow: auto;
  font-size: 13px; }
nav a { display: flex; gap: .45rem; align-items: baseline; padding: .2rem .4rem; border-radius: 4px; white-space: nowrap; }
nav a:hover { background: var(--panel); }
nav span, nav mark { overflow: hidden; text-overflow: ellipsis; }
nav mark { flex: none; max-width: 50%; }
nav small { flex: none; min-width: 1.4em; color: var(--soft); font-weight: 400; text-align: right; }
nav .prompt { font-weight: 600; }
nav .other { color: var(--soft); }
.side { margin: .15rem 0 .15rem 1rem; border-left: 2px dashed var(--line); }

main { grid-area: main; }
article { margin-top: 1.1rem; scroll-margin: 1rem; }
main > :first-child { margin-top: 0; }
article:target { border-radius: 6px; outline: 2px solid var(--accent); outline-offset: 4px; }
article.prompt, article.note { padding: .6rem .9rem .7rem; border-radius: 8px; }
article.prompt { background: var(--prompt); }
article.prompt b { color: var(--accent); }
article.note { border: 1px solid var(--line); }
article.result { margin: 0; }
.output { margin-left: 1rem; }
.byline { display: flex; flex-wrap: wrap; gap: 0 .6rem; align-items: baseline; margin: 0 0 .15rem; color: var(--soft);
  font-size: 12px; }
.byline b { font-size: 13px; }
.byline a { margin-left: auto; }
.plain { white-space: pre-wrap; }
.plain + .plain { margin-top: .6rem; }
.prose pre { overflow-x: auto; white-space: pre; }
.prose > * { margin: .5rem 0; }
.prose > :first-child { margin-top: 0; }
.prose :is(h1, h2, h3, h4, h5, h6) { margin-top: .9rem; font-size: 1.05rem; }
.prose :not(pre) > code { padding: .1em .3em; border-radius: 4px; background: var(--panel); }
.prose :is(ul, ol) { padding-left: 1.5rem; }
.prose blockquote, .aside > .prose { padding-left: .9rem; border-left: 2px solid var(--line); color: var(--soft); }
.prose table { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal; }
.prose :is(th, td) { padding: .25rem .7rem; border: 1px solid var(--line); text-align: left; }
.call code { color: var(--text); }
dl, dd { margin: 0 0 .4rem; }
dl { margin-left: 1rem; }
dt { color: var(--soft); }
.output > pre { max-height: 32rem; overflow: auto; }
.failed > summary { color: var(--failed); }
figure { overflow: hidden; margin: .3rem 0 .3rem 1rem; border: 1px solid var(--line); border-radius: 6px; }
figcaption { padding: .3rem .8rem; border-bottom: 1px solid var(--line); background: var(--panel); }
figure pre { display: grid; overflow-x: auto; padding: 0; border-radius: 0; background: none; white-space: pre; }
figure pre > * { padding: 0 .8rem; font-style: normal; text-decoration: none; }
ins { background: var(--added); }
del { background: var(--removed); }
figure i { color: var(--soft); }
.branch { margin-top: 1.1rem; padding-left: .9rem; border-left: 2px dashed var(--line); }

@media (max-width: 52rem) {
  body { display: block; padding: 0 1rem; }
  figure pre, .prose pre { white-space: pre-wrap; }
  nav { position: static; max-height: 11rem; margin-bottom: 1.25rem; padding: .3rem; border: 1px solid var(--line);
    border-radius: 8px; }
}
@media print {
  body { display: block; }
  nav { display: none; }
}
`;
