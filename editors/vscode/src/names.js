// These patterns are read by both JavaScript and Oniguruma.

/** A name that expressions start from. It tells a flow's `${…}` from a shell's or another tool's. */
export const name = String.raw`(?<![\w.:$-])(?:(?:state|vars|run|args|env|match|case|prompts)(?=\??[.\[])|(?:input|item|index|answer|old|new|result|reply)(?![\w:-]))`;

/**
 * The start of a `${…}` that reads such a name, or the clock. `$${` is text, and `${{` is GitHub's.
 * The `$` may be taken already, since Markdown reads what lies between two of them as mathematics.
 */
export const templateStart = String.raw`\$?(?<=\$)(?<!\$\$)\{(?!\{)(?=[^}\n]{0,200}?(?:${name}|\bnow\(\)))`;
