import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { mayBelongToFlow } from "../src/detect.js";

/** @type {(path: string, text: string) => boolean} */
const starts = (path, text) => mayBelongToFlow(path, path.endsWith(".md") ? "markdown" : "yaml", text);

test("each shipped flow, library, test, evaluation and prompt starts the server", () => {
  const folder = new URL("../../../flows/", import.meta.url);
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => /\.yaml$|^prompts.+\.md$/.test(path));
  assert.notEqual(paths.length, 0);
  assert.deepEqual(paths.filter((path) => !starts(path, readFileSync(new URL(path, folder), "utf8"))), []);
});

test("a flow that is new or unusual starts the server", () => {
  for (const text of ["version: 1\r\n", "nodes:\nedges:\n", "{version: 1, nodes: {}, edges: []}"]) assert.ok(starts("new.yaml", text), text);
});

test("other files do not", () => {
  for (const [path, text] of [
    ["compose.yaml", "version: 3\nservices:\n  web:\n    image: ${IMAGE}\n"],
    ["kind.yaml", "kind: Cluster\nnodes:\n  - role: worker\n"],
    ["logging.yaml", "version: 1\nhandlers:\n  console: {}\n"],
    ["compose.test.yaml", "services:\n"],
    ["README.md", "Run `echo ${HOME}` or ${{ vars.NAME }}."],
  ]) {
    assert.ok(!starts(path, text), path);
  }
});
