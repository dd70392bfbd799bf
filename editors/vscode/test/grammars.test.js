import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import manifest from "../package.json" with { type: "json" };
import { grammars } from "../src/grammars.js";

/** @param {string} specifier */
const readPackaged = (specifier) => readFileSync(new URL(import.meta.resolve(specifier)));

await oniguruma.loadWASM(readPackaged("vscode-oniguruma/release/onig.wasm"));

/**
 * Returns a function that gives the scopes of each character, as VS Code would with the manifest.
 * @param {Buffer[]} hosts the grammars of the language itself
 * @param {string} root
 * @param {boolean} injected
 */
async function tokenizer(hosts, root, injected = true) {
  const all = [...hosts.map((host) => JSON.parse(host.toString())), ...structuredClone(grammars)];
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async (scope) => all.find((grammar) => grammar.scopeName === scope),
    getInjections: (scope) => manifest.contributes.grammars.filter((g) => injected && g.injectTo.includes(scope)).map((g) => g.scopeName),
  });
  const grammar = await registry.loadGrammar(root);
  assert.ok(grammar);
  return (/** @type {string} */ text) => {
    let stack = textmate.INITIAL;
    return text.split("\n").flatMap((line) => {
      const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
      stack = ruleStack;
      return `${line}\n`.split("").map((char, i) => ({ char, scopes: (i < line.length && tokens.find((token) => i < token.endIndex)?.scopes) || [] }));
    });
  };
}

/** @param {string[]} scopes */
const isExpression = (scopes) => scopes.includes("meta.embedded.line.graphrun");

/**
 * Checks that the expressions are exactly what « and » enclose.
 * @param {Awaited<ReturnType<typeof tokenizer>>} tokenize
 * @param {string} marked
 */
function assertMarks(tokenize, marked) {
  const chars = tokenize(marked.replace(/[«»]/g, "")).map(({ char, scopes }) => (isExpression(scopes) ? `«${char}»` : char));
  assert.equal(chars.join("").replaceAll("»«", ""), `${marked}\n`);
}

const flow = `nodes:
  a:
    when: «len(state.docs) == 0 && "x" in state.tags» # why
    for_each: «1..3»
    text: 你好 😀 «\${state.名字}», $\${state.literal} and «\${join(map(state.docs, {.title}), "}")}».
    check: '«"vip" in state.tags»'
    expr: "«args.n > 1 ? \\"a\\" : 'b'»"
    prompt: '«\${state.done ? "a" : "b"}» it''s'
    question: "«\${input}»: «\${now().Year()}»"
    system: |
      when: state.prose

      It's «\${vars.shop}». # «\${item}»
    # when: state.n > \${state.n}
  b: {when: «state.n > 1», type: set, update: {n: "«\${state.n + 1}»"}}
  c:
    when: >-
      «state.n > 1»
      «&& state.m < 2»
    text: state.n is no expression, and the reply contains prose
  d:
    text: "\${state.half"
    prompt: '\${state.a + "'
    system: \${len(state.
    next: plain
scores:
  right: «reply contains case.want»
  same: «state.category == case.category»
assert:
  - «any(calls, .name == "refund")»`;

const foreign = `jobs:
  build:
    when: on_success
    if: \${{ env.CI && vars.NAME }}
    run: |
      echo "\${HOME}" \${NAME:-x} \${old_name}
    image: "\${self:custom.state.name}/\${env:TAG}"
    expr: rate(http_requests_total[5m]) > 1
    check: true`;

const yamlGrammars = process.env.GRAPHRUN_TEST_YAML_GRAMMARS;

describe("in YAML", { skip: !yamlGrammars && "GRAPHRUN_TEST_YAML_GRAMMARS names no folder with VS Code's YAML grammars" }, async () => {
  const files = readdirSync(`${yamlGrammars}`).filter((file) => file.endsWith(".tmLanguage.json"));
  const hosts = files.map((file) => readFileSync(`${yamlGrammars}/${file}`));
  const [tokenize, without] = await Promise.all([true, false].map((injected) => tokenizer(hosts, "source.yaml", injected)));

  test("expressions are found, and end where they should", () => assertMarks(tokenize, flow));

  test("other tools' YAML keeps its colours", () => assert.deepEqual(tokenize(foreign), without(foreign)));

  test("the rest of a flow keeps its colours", () => {
    const folder = new URL("../../../flows/", import.meta.url);
    const shipped = readdirSync(folder).filter((file) => file.endsWith(".yaml"));
    for (const text of [flow.replace(/[«»]/g, ""), ...shipped.map((file) => readFileSync(new URL(file, folder), "utf8"))]) {
      const before = without(text);
      const changed = tokenize(text).filter(({ char, scopes }, i) => /[^\s>]/.test(char) && !isExpression(scopes) && scopes.at(-1) !== before[i].scopes.at(-1));
      assert.equal(changed.map(({ char }) => char).join(""), "", text);
    }
  });

  test("each part of an expression has its kind", () => {
    const text = 'when: len(state.名字) > 20 and input != "a" ?? nil';
    const chars = tokenize(text);
    assert.deepEqual(
      ["len", "state", "名字", ">", "20", "and", '"a"', "nil"].map((part) => chars[text.indexOf(part)].scopes.at(-1)?.replace(".graphrun", "")),
      ["entity.name.function", "variable.language", "variable.other.property", "keyword.operator", "constant.numeric", "keyword.control", "string.quoted", "constant.language"],
    );
  });
});

test("in Markdown, expressions are found outside code", async () => {
  const tokenize = await tokenizer([readPackaged("tm-grammars/grammars/markdown.json")], "text.html.markdown");
  assertMarks(tokenize, "# For «${vars.shop}»\n\nIt's **«${len(state.docs)}»**, not ${HOME} or `${state.x}`.\n\n- «${item}»\n\n```js\n${state.x}\n```");
});

test("the manifest lists every grammar", () => {
  assert.deepEqual(
    manifest.contributes.grammars.map((g) => [g.scopeName, g.path]),
    grammars.map((g) => [g.scopeName, `dist/${g.scopeName}.json`]),
  );
});
