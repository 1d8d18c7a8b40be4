// `unweave dap`, driven by VS Code's own test client. $UNWEAVE names the program.
const assert = require("node:assert/strict");
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const test = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const root = path.resolve(__dirname, "../..");
const unweave = path.resolve(process.env.UNWEAVE ?? path.join(root, "build/unweave"));
const airline = fs.realpathSync(path.join(root, "examples/airline.par"));

function scratch(t, name, text) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "unweave-")));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  fs.writeFileSync(path.join(folder, name), text);
  return path.join(folder, name);
}

// The client starts `runtime executable`, which here is `unweave dap`.
async function connect(t) {
  const client = new DebugClient(unweave, "dap", "unweave");
  client.defaultTimeout = 60000;
  await client.start();
  t.after(() => client.stop());
  return client;
}

async function stopAfter(client, request) {
  const [event] = await Promise.all([client.waitForEvent("stopped"), request()]);
  const stack = await client.stackTraceRequest({ threadId: event.body.threadId });
  return { ...event.body, frames: stack.body.stackFrames, line: stack.body.stackFrames[0].line };
}

const launch = (client, settings) =>
  stopAfter(client, () => Promise.all([client.configurationSequence(), client.launch(settings)]));

const valueOf = async (client, expression, more) => (await client.evaluateRequest({ expression, ...more })).body.result;

async function scope(client, frameId, name) {
  const { variablesReference } = (await client.scopesRequest({ frameId })).body.scopes.find((s) => s.name === name);
  return { variablesReference, ...(await client.variablesRequest({ variablesReference })).body };
}

test("breakpoints stop it in both directions", async (t) => {
  const client = await connect(t);
  assert.ok((await client.initializeRequest()).body.supportsStepBack);
  await launch(client, { program: airline, schedule: "0*3 0.1*15" });
  const breakpoints = [{ line: 5, condition: "seats < 3" }, { line: 99 }];
  const set = await client.setBreakpointsRequest({ source: { path: airline }, breakpoints });
  assert.deepEqual(set.body.breakpoints.map((b) => b.verified), [true, false]);

  let stop = await stopAfter(client, () => client.continueRequest({ threadId: 1 }));
  assert.deepEqual([stop.reason, stop.line, stop.frames[0].source.path], ["breakpoint", 5, airline]);
  assert.deepEqual(stop.frames.map((f) => f.name), ["sell", "agent", "par"]);
  assert.equal(await valueOf(client, "open * 10 + seats", { frameId: stop.frames[1].id }), "12");

  const { threadId } = stop;
  assert.equal((await stopAfter(client, () => client.nextRequest({ threadId }))).line, 6);
  assert.equal(await valueOf(client, "seats"), "1");
  assert.equal((await stopAfter(client, () => client.stepBackRequest({ threadId }))).line, 5);
  assert.equal(await valueOf(client, "seats"), "2");
  assert.equal((await stopAfter(client, () => client.stepOutRequest({ threadId }))).line, 12);
  assert.equal((await stopAfter(client, () => client.reverseContinueRequest({ threadId }))).reason, "breakpoint");
  stop = await stopAfter(client, () => client.reverseContinueRequest({ threadId }));
  assert.deepEqual([stop.reason, stop.line, await valueOf(client, "seats")], ["entry", 2, "0"]);
});

test("a trail opens at its failure, with its own source, and data breakpoints lead to the cause", async (t) => {
  const model = scratch(t, "m.par", fs.readFileSync(airline));
  const trail = model.replace(".par", ".uwt");
  assert.equal(spawnSync(unweave, ["check", model, "--trail", trail]).status, 1);
  fs.writeFileSync(model, "skip");
  const client = await connect(t);
  const stop = await launch(client, { program: trail });
  assert.deepEqual([stop.reason, stop.text, stop.line], ["exception", "assertion failed", 18]);
  assert.equal((await client.exceptionInfoRequest({ threadId: stop.threadId })).body.exceptionId, "assertion");
  assert.match((await client.sourceRequest(stop.frames[0].source)).body.content, /assert seats == 0/);
  assert.match(await valueOf(client, "explain", { context: "repl" }), /The deciding race/);

  const { variablesReference } = await scope(client, stop.frames[0].id, "Globals");
  const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: "seats" })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
  const back = await stopAfter(client, () => client.reverseContinueRequest({ threadId: stop.threadId }));
  assert.deepEqual([back.reason, back.line, back.text], ["data breakpoint", 5, "seats: 0 -> -1"]);
});

test("variables open up and can be set, and an ended run can be walked back", async (t) => {
  const text = 'typedef T { byte f[2] } T t; chan c = [2] of { byte };\ninit {\n c!4;\n printf("%d\\n", t.f[1])\n}';
  const client = await connect(t);
  const { threadId } = await launch(client, { program: scratch(t, "m.pml", text) });
  const stop = await stopAfter(client, () => client.stepInRequest({ threadId }));
  assert.equal((await scope(client, stop.frames[0].id, "Channels")).variables[0].value, "[4]");
  const record = (await scope(client, stop.frames[0].id, "Globals")).variables[0];
  const [field] = (await client.variablesRequest(record)).body.variables;
  await client.setVariableRequest({ variablesReference: field.variablesReference, name: "[1]", value: "3 + 4" });
  const printed = client.assertOutput("stdout", "7\n");
  assert.equal((await stopAfter(client, () => client.continueRequest({ threadId }))).text, "the run has ended well");
  await printed;
  assert.equal((await stopAfter(client, () => client.stepBackRequest({ threadId }))).line, 5);
});

test("a run that never ends can be paused", async (t) => {
  const client = await connect(t);
  const { threadId } = await launch(client, { program: scratch(t, "m.par", "while true do x = x + 1 end") });
  await client.continueRequest({ threadId });
  assert.equal((await stopAfter(client, () => client.pauseRequest({ threadId }))).reason, "pause");
  const turns = Number(await valueOf(client, "x"));
  assert.ok(turns > 0 && turns < 5000000);
});

test("a model that does not load says where", async (t) => {
  const client = await connect(t);
  await assert.rejects(client.launch({ program: scratch(t, "m.par", "x = ;") }), /m\.par:1:5: expected an expression/);
  assert.equal((await launch(client, { program: airline })).line, 2);
});

test("no malformed request ends it", async () => {
  const frame = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
  let seq = 0;
  const request = (command, args) => frame(JSON.stringify({ seq: ++seq, type: "request", command, arguments: args }));
  const commands = `setBreakpoints setFunctionBreakpoints dataBreakpointInfo setDataBreakpoints next stepIn stepOut
    stepBack continue reverseContinue threads stackTrace scopes variables setVariable evaluate source exceptionInfo
    launch nonsense`.split(/\s+/);
  const keys = `threadId frameId variablesReference name value expression context source sourceReference breakpoints
    startFrame levels singleThread program`.split(/\s+/);
  const values = [null, 0, 1, -1, 16384, 16389, 2 ** 53, 1.5, true, "", "seats", "((", "repl", [], [{}], [7], { path: 3 }];
  const odd = (value) => Object.fromEntries(keys.map((key) => [key, value]));
  let input = request("threads") + "junk\r\n\r\nContent-Length: -5\r\n\r\nContent-Length: 99999999999\r\n\r\n";
  input += frame("{") + frame("[]") + frame('{"command": 5}') + request("launch", { program: airline });
  input += request("configurationDone");
  for (const command of commands) for (const value of values) input += request(command, odd(value)) + request(command, value);
  input += request("evaluate", { expression: "6 * 7" });

  const server = spawn(unweave, ["dap"], { stdio: ["pipe", "pipe", "inherit"] });
  let output = "";
  server.stdout.on("data", (data) => (output += data));
  server.stdin.end(input);
  assert.deepEqual(await once(server, "close"), [0, null]);
  const answers = output.split(/Content-Length: \d+\r\n\r\n/).slice(1).map(JSON.parse).filter((m) => m.request_seq);
  assert.equal(answers.length, seq);
  assert.equal(answers.at(-1).body.result, "42");
});
