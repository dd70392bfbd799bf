import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { mayBelongToFlow } from "./detect.js";

const documentSelector = ["yaml", "markdown", "plaintext"].map((language) => ({ scheme: "file", language }));

/**
 * Undefined until a flow is opened. It resolves to undefined if the program did not run.
 * @type {Promise<import("vscode-languageclient/node").LanguageClient | undefined> | undefined}
 */
let running;

/** @param {vscode.ExtensionContext} context */
export function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("graphrun.restart", restart),
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.workspace.onDidChangeTextDocument((event) => startFor(event.document)),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (running && event.affectsConfiguration("graphrun.path")) restart();
    }),
  );
  vscode.workspace.textDocuments.forEach(startFor);
}

export async function deactivate() {
  await (await running)?.dispose();
}

/** @param {vscode.TextDocument} document */
function startFor(document) {
  if (running || !vscode.languages.match(documentSelector, document)) return;
  if (mayBelongToFlow(document.fileName, document.languageId, document.getText())) running = start();
}

function restart() {
  running = deactivate().then(start, start); // a server that has hung cannot be stopped cleanly
}

async function start() {
  const command = vscode.workspace.getConfiguration("graphrun").get("path", "").trim() || "graphrun";
  // Windows looks for a program in the current folder first, so that must not be an untrusted one.
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const options = { cwd: vscode.workspace.isTrusted && folder?.scheme === "file" ? folder.fsPath : homedir() };
  try {
    await promisify(execFile)(command, ["lsp", "--help"], { ...options, timeout: 30_000 });
  } catch (error) {
    explain(command, /** @type {import("node:child_process").ExecFileException} */ (error));
    return undefined;
  }
  const { LanguageClient } = await import("vscode-languageclient/node"); // late, for those who open no flow
  const client = new LanguageClient("graphrun", "graphrun", { command, args: ["lsp"], options }, { documentSelector });
  await client.start();
  return client;
}

/**
 * @param {string} command
 * @param {import("node:child_process").ExecFileException} error
 */
async function explain(command, error) {
  const problem =
    error.code === "ENOENT"
      ? `The program "${command}" was not found. Put graphrun on the PATH, or give its full path in the setting graphrun.path.`
      : `"${command} lsp" did not run, so that graphrun may be too old: ${error.stderr?.trim() || error.message}`;
  const choice = await vscode.window.showErrorMessage(problem, "Open Settings", "Try Again");
  if (choice === "Open Settings") await vscode.commands.executeCommand("workbench.action.openSettings", "graphrun.path");
  if (choice === "Try Again") restart();
}
