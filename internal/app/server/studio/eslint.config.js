import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-eval": "error",
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Build nodes with h()." }))],
      "prefer-const": "error",
    },
  },
  { files: ["browser/*"], languageOptions: { globals: globals.node } },
];
