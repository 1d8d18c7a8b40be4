// Starts `unweave dap`. All the debugging is done there.
const vscode = require("vscode");

/** @returns {vscode.DebugAdapterDescriptor} */
function createDebugAdapterDescriptor() {
  const program = vscode.workspace.getConfiguration("unweave").get("path", "unweave");
  return new vscode.DebugAdapterExecutable(program, ["dap"]);
}

/**
 * With no launch.json, F5 debugs the open file.
 * @param {vscode.WorkspaceFolder | undefined} folder
 * @param {vscode.DebugConfiguration} given
 * @returns {vscode.DebugConfiguration}
 */
function resolveDebugConfiguration(folder, given) {
  const usual = { type: "unweave", request: "launch", name: "unweave", program: "${file}", cwd: folder?.uri.fsPath };
  return { ...usual, ...given };
}

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("unweave", { createDebugAdapterDescriptor }),
    vscode.debug.registerDebugConfigurationProvider("unweave", { resolveDebugConfiguration }),
  );
}

module.exports = { activate };
