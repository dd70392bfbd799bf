// Writes dist/: the extension as one file, and its grammars.
import { rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { grammars } from "./src/grammars.js";

rmSync("dist", { recursive: true, force: true });
buildSync({ entryPoints: ["src/extension.js"], outfile: "dist/extension.cjs", bundle: true, minify: true, platform: "node", external: ["vscode"] });
for (const grammar of grammars) writeFileSync(`dist/${grammar.scopeName}.json`, JSON.stringify(grammar));
