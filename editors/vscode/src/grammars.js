// The TextMate grammars that colour expressions. They are injected into every YAML and Markdown
// file, so a rule fires only on the names of flows. Each expression is matched within its line and
// its scalar, so a half-typed one cannot recolour what follows it.
import { name, templateStart } from "./names.js";

const { raw } = String;
const embedded = "meta.embedded.line.graphrun";
const any = raw`[^\n]`;
const bareKeys = ["when", "check", "for_each", "expr", "migrate", "assert"];

const expression = {
  patterns: [
    { name: "string.quoted.graphrun", match: raw`\\".*?\\"|''.*?''|"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|\x60[^\x60]*+\x60` },
    { name: "constant.numeric.graphrun", match: raw`\b\d[\d_]*(?:\.\d+)?\b` },
    { name: "entity.name.function.graphrun", match: raw`\b(?!(?:and|or|not|in)\b)\w+(?=\()` },
    { name: "variable.other.property.graphrun", match: raw`(?<=\.)(?<!\.\.)\w+` },
    { name: "constant.language.graphrun", match: raw`\b(?:true|false|null|nil)\b` },
    { name: "keyword.control.graphrun", match: raw`\b(?:and|or|not|in|contains|matches|startsWith|endsWith|let|if|else)\b` },
    { name: "variable.language.graphrun", match: `${name}|#` },
    { name: "variable.other.graphrun", match: raw`\w+` },
    { name: "keyword.operator.graphrun", match: raw`[-+*/%^<>=!&|?:]+|\.\.` },
  ],
};

/**
 * Where expressions can stand: the scope, one character of its text, and the quote around it.
 * @type {Record<string, {scope: string, char: string, quote?: string}>}
 */
const places = {
  plain: { scope: "string.unquoted.plain.out.yaml", char: raw`(?![ \t]+#|:\s).` },
  inline: { scope: "string.unquoted.plain.in.yaml", char: raw`(?![ \t]+#|:\s)[^,\[\]{}\n]` },
  single: { scope: "string.quoted.single.yaml", char: raw`''|[^'\n]`, quote: "'" },
  double: { scope: "string.quoted.double.yaml", char: raw`\\.|[^"\\\n]`, quote: '"' },
  block: { scope: "string.unquoted.block.yaml", char: any },
  prompt: { scope: "text.html.markdown -markup.fenced_code -markup.raw -markup.inline.raw -meta.embedded.block", char: any },
};

/**
 * A `${…}`, in which quotes may hold braces, and braces may nest three deep.
 * @param {string} char
 * @param {string} quote
 */
function template(char, quote) {
  const strings = ['"', "'", "`"].filter((q) => q !== quote).map((q) => `${q}(?:(?!${q})(?:${char}))*+${q}`);
  const piece = `${strings.join("|")}|(?![{}])(?:${char})`;
  let body = `(?:${piece})*+`;
  for (let depth = 0; depth < 3; depth++) body = raw`(?:${piece}|\{${body}\})*+`;
  return {
    name: embedded,
    match: raw`(${templateStart})(${body})(\})`,
    captures: {
      1: { name: "punctuation.definition.template-expression.begin.graphrun" },
      2: expression,
      3: { name: "punctuation.definition.template-expression.end.graphrun" },
    },
  };
}

/**
 * The rest of a scalar's line as an expression, if it follows `start`.
 * @param {string} start
 * @param {string} char
 */
const bare = (start, char) => ({ name: embedded, match: `${start}(?:${char})++`, captures: { 0: expression } });

/** @param {string} quote */
const afterBareKey = (quote) => `(?<=${bareKeys.map((key) => raw`\b${key}: ${quote}`).join("|")})`;

/** @param {string} char */
const mentionsName = (char) => raw`(?=(?:${char})*?(?:${name}|\.\.\d)|\w+\((?:calls|memory|requests)\b)`;

/** @param {string} char */
const noTemplate = (char) => raw`(?!(?:${char})*?\$\{)`;

// Scores and the items of `assert` have no key to go by, so they are known by how they begin.
const comparison = raw`\G(?=(?:not )?(?:[a-z]\w*\()+(?:${name}|calls\b|memory\b|requests\b)|${name}\S* (?:[=!]= |[<>]=? |(?:not )?(?:contains|matches|startsWith|endsWith) (?:["'\x60]|${name})))`;

// `when: >-` and the lines below it. The YAML grammar ends them at the next key.
const bareBlock = {
  begin: raw`${afterBareKey("")}([>|])([-+]?)(?=\s*$)`,
  beginCaptures: { 1: { name: "keyword.control.flow.block-scalar.yaml" }, 2: { name: "storage.modifier.chomping-indicator.yaml" } },
  while: raw`\G(?!\s*#\s)`,
  contentName: "string.unquoted.block.yaml",
  patterns: [bare(raw`\G *+\K${mentionsName(any)}${noTemplate(any)}`, any)],
};

/** @type {Record<string, {injectionSelector: string, patterns: object[]}>} */
const injections = { folded: { injectionSelector: "L:source.yaml -string -comment -meta.embedded", patterns: [bareBlock] } };
for (const [place, { scope, char, quote = "" }] of Object.entries(places)) {
  const isLines = place === "block" || place === "prompt";
  const rules = isLines ? [] : [bare(raw`(?:${afterBareKey(quote)}${mentionsName(char)}|${comparison})${noTemplate(char)}`, char)];
  injections[place] = { injectionSelector: `L:${scope} -${embedded}`, patterns: [...rules, template(char, quote)] };
}

export const grammars = Object.entries(injections).map(([place, injection]) => ({ scopeName: `graphrun.${place}`, ...injection }));
