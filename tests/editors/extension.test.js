// The VS Code extension: it packages, and its grammar colours .par as VS Code would.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const test = require("node:test");
const vsce = require("@vscode/vsce");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const cwd = path.resolve(__dirname, "../../editors/vscode");

test("it packages, with every file that its manifest names", async (t) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "unweave-"));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const packagePath = path.join(folder, "unweave.vsix");
  process.chdir(cwd); // vsce looks there, whatever it is told.
  await vsce.createVSIX({ cwd, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });
  const named = fs.readFileSync(path.join(cwd, "package.json"), "utf8").match(/(?<="\.\/)[^"]+/g);
  assert.ok(named.length >= 3);
  for (const file of named) assert.ok(fs.readFileSync(packagePath).includes(`extension/${file}`), file);
});

test("the grammar tells the parts of a line apart", async () => {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const source = fs.readFileSync(path.join(cwd, "syntaxes/par.tmLanguage.json"), "utf8");
  const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => JSON.parse(source) });
  const line = 'par-for while w1.0 ending 12 "if" // do';
  const { tokens } = (await registry.loadGrammar("source.par")).tokenizeLine(line, textmate.INITIAL);
  const kindOf = (word) => tokens.findLast((token) => token.startIndex <= line.indexOf(word)).scopes.at(-1).split(".")[0];
  const kinds = ["-for", "while", "w1.0", "ending", "12", "if", "do"].map(kindOf);
  assert.deepEqual(kinds, ["keyword", "keyword", "entity", "source", "constant", "string", "comment"]);
});
