// The TypeScript client against the real binary. scripts/test-clients runs this beside the installed package.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { AbortError, CallbackError, Host, HostClosedError, JobError, ProtocolError } from "xmd";

const EDIT = '# Bump\n\n<File.Edit path="VERSION" old="1" new="2" />\n';
const WAITING = "```sh exec\necho $$ $PPID > pids.tmp; mv pids.tmp pids; exec sleep 600\n```\n";
const ASKING = '<Elicit as="port" schema={{type: "integer"}}>Which port?</Elicit>';

let home, cwd, host;
const read = (name) => readFileSync(join(cwd, name), "utf8");
const assertGone = (pid) => assert.throws(() => process.kill(pid, 0), { code: "ESRCH" });

/** Node 20 has no `Promise.withResolvers`. */
function withResolvers() {
  let resolve;
  const promise = new Promise((given) => (resolve = given));
  return { promise, resolve };
}

beforeEach(async () => {
  home = mkdtempSync(join(tmpdir(), "xmd-client-"));
  cwd = join(home, "a repo");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "VERSION"), "1\n");
  host = await Host.open({ env: { HOME: home, PATH: process.env.PATH } });
});

afterEach(async () => {
  await host.close();
  rmSync(home, { recursive: true });
});

/** Gives what the run rejects with, the id of its command, and that of xmd. */
async function waitingRun(options) {
  const rejection = host.run(`${EDIT}\n${WAITING}`, { cwd, ...options }).then(assert.fail, (error) => error);
  while (!existsSync(join(cwd, "pids"))) assert.equal(await Promise.race([rejection, sleep(10)]), undefined);
  return [rejection, ...read("pids").split(" ").map(Number)];
}

test("a lock holds a Plan in another checkout", async () => {
  const { plan, lock } = await host.plan_with_lock("Bump", { cwd, agent: () => EDIT, yes: true });
  const held = { cwd: join(home, "clone"), lock, locked: true };
  const version = join(held.cwd, "VERSION");
  mkdirSync(held.cwd);
  writeFileSync(version, "0.1\n");
  assert.equal((await host.preview(plan, held)).conflicts[0].code, "changed-since-approval");
  await assert.rejects(host.run(plan, held), { code: "document" });
  writeFileSync(version, "1\n");
  await host.run(plan, held);
  assert.equal(readFileSync(version, "utf8"), "2\n");
});

test("plans, reviews, runs and undoes", async () => {
  const replies = ['<File path="VERSION" as="version" />', "# Nothing\n", EDIT];
  const [turns, reviews, events] = [[], [], []];
  const plan = await host.plan("Bump", {
    cwd,
    agent: (turn) => replies[turns.push(turn) - 1],
    review: async (review) => {
      reviews.push(review);
      return review.actions.length ? { decision: "Approve" } : { decision: "Request changes", feedback: "Do it" };
    },
    on_event: (event) => events.push(event.type),
  });
  assert.equal(plan, EDIT);
  assert.deepEqual(turns[2].messages.map(({ role }) => role), ["user", "assistant", "user", "assistant", "user"]);
  assert.match(turns[2].prompt, /Do it/);
  assert.equal(reviews[1].preview.changes[0].after.text, "2\n");
  assert.equal(events.filter((type) => type === "turn").length, 3);
  assert.match((await host.preview(plan, { cwd })).patch, /^\+2$/m);
  assert.equal(read("VERSION"), "1\n");

  const report = await host.run(plan, { cwd, checkpoint: true });
  assert.deepEqual([report.changes, read("VERSION")], [[{ path: "VERSION", change: "modified" }], "2\n"]);
  await host.undo({ cwd, checkpoint: report.checkpoint });
  assert.equal((await host.redo({ cwd })).checkpoint, report.checkpoint);
  assert.deepEqual((await host.log({ cwd })).map((run) => [run.number, run.undone]), [[report.checkpoint, false]]);
  await host.undo({ cwd });
  assert.equal(read("VERSION"), "1\n");
});

test("aborting awaits the teardown", async () => {
  const controller = new AbortController();
  const [rejection, command] = await waitingRun({ signal: controller.signal, checkpoint: true });
  controller.abort();
  const error = await rejection;
  assertGone(command);
  assert.ok(error instanceof AbortError);
  assert.equal(error.cause, controller.signal.reason);
  assert.deepEqual([error.outcome.code, typeof error.report.checkpoint, read("VERSION")], ["cancelled", "number", "2\n"]);
  await assert.rejects(host.undo({ cwd, signal: controller.signal }), { name: "AbortError", outcome: null });
  await host.undo({ cwd, checkpoint: error.report.checkpoint });
  assert.equal(read("VERSION"), "1\n");
});

test("a listener that throws loses no outcome", async () => {
  const on_event = (event) => assert.notEqual(event.type, "step_ended");
  const error = await host.run(EDIT, { cwd, on_event }).catch((error) => error);
  assert.ok(error instanceof CallbackError && error.cause instanceof assert.AssertionError);
  assert.deepEqual(error.report.changes, [{ path: "VERSION", change: "modified" }]);
});

test("a question follows up a named task", async () => {
  const plan = await host.plan("Bump", { cwd, agent: () => EDIT, yes: true, session: "bump" });
  await host.run(plan, { cwd, session: "bump" });
  const agent = (turn) => `# Answer\n\n${JSON.stringify(turn).includes("modified VERSION") ? "Yes." : "No."}\n`;
  assert.equal(await host.ask("Done?", { cwd, agent, session: "bump", follow_up: true }), "Yes.");
});

test("failures are typed", async () => {
  const failing = `${EDIT}\n\`\`\`sh exec\nexit 3\n\`\`\`\n`;
  const error = await host.run(failing, { cwd, undo_on_failure: true }).catch((error) => error);
  assert.ok(error instanceof JobError);
  assert.deepEqual([error.code, error.file, error.line, error.report.undone], ["document", "plan.md", 5, true]);
  assert.match(error.fix_prompt, /status 3/);
  const stopping = { cwd, agent: () => EDIT, review: () => ({ decision: "Stop" }) };
  await assert.rejects(host.plan("Go", stopping), { code: "stopped" });
  await assert.rejects(host.plan("Go", { ...stopping, agent: () => "\ud800" }), { code: "agent_failed" });
  await assert.rejects(host.evaluate('<File path="../outside" />', { cwd }), { code: "refused_unauthorized" });
  await assert.rejects(host.run("", { cwd, chekpoint: true }), ProtocolError);
  await assert.rejects(host.check("x".repeat(64 << 20), { cwd }), ProtocolError);
});

test("a callback answers or throws, and is told when its job has ended", async () => {
  const returning = `---\nreturns: { type: integer }\n---\n${ASKING}<Return value={port} />`;
  assert.equal((await host.run(returning, { cwd, ask: () => 80 })).value, 80);
  await assert.rejects(host.run(ASKING, { cwd, ask: () => JSON.parse("{") }), ({ cause }) => cause instanceof SyntaxError);
  let given;
  const ask = (_, signal) => new Promise(() => (given = signal));
  await assert.rejects(host.run(ASKING, { cwd, ask, timeout: 2 }), { code: "timed_out" });
  assert.ok(given.aborted);
});

test("a slow listener loses nothing, and a stuck one can be aborted", async () => {
  let output = "";
  const on_event = (event) => sleep(1).then(() => (output += event.text ?? ""));
  await host.run("```sh exec\nseq 500000\n```\n", { cwd, on_event });
  assert.deepEqual(output.trim().split("\n"), Array.from({ length: 500000 }, (_, index) => String(index + 1)));
  const stuck = { cwd, on_event: () => new Promise(() => {}), signal: AbortSignal.timeout(2000) };
  await assert.rejects(host.run("```sh exec\nyes\n```\n", stuck), ({ cause }) => cause.name === "TimeoutError");
  assert.equal((await host.evaluate('<File path="VERSION" />', { cwd })).output, "1\n");
});

test("a host that dies fails its calls", async () => {
  const [rejection, , server] = await waitingRun();
  process.kill(server, "SIGKILL");
  assert.ok((await rejection) instanceof HostClosedError);
  await assert.rejects(host.check("", { cwd }), HostClosedError);
});

test("closing the host ends its jobs", async () => {
  const [rejection, command, server] = await waitingRun({ on_event: () => new Promise(() => {}) });
  await host.close();
  [command, server].forEach(assertGone);
  const error = await rejection;
  assert.ok(error instanceof JobError);
  const changes = [{ path: "VERSION", change: "modified" }, { path: "pids", change: "created" }];
  assert.deepEqual([error.code, error.report.changes], ["cancelled", changes]);
});

test("an agent is told what to return", async () => {
  for (const reply of [undefined, null, 7, { text: null }]) {
    await assert.rejects(host.plan("Go", { cwd, agent: () => reply, yes: true }), /the agent returned .+ Return a string/);
  }
});

test("undo tells no checkpoint from any checkpoint", async () => {
  const binary = join(home, "echo");
  writeFileSync(binary, `#!/bin/sh\nread -r request\nprintf '{"id":1,"result":%s}\\n' "$request"\n`, { mode: 0o755 });
  for (const options of [{ checkpoint: null }, {}]) {
    const echo = await Host.open({ binary });
    assert.deepEqual((await echo.undo({ cwd, ...options })).params.options, options);
    await echo.close();
  }
});

test("a listener that is a little behind holds up no other job", async () => {
  const [types, entered, released] = [[], withResolvers(), withResolvers()];
  const on_event = async (event) => {
    entered.resolve();
    await released.promise;
    types.push(event.type);
  };
  const running = host.run(EDIT, { cwd, on_event });
  await entered.promise;
  assert.equal((await host.check("<Nope />", { cwd })).diagnostics[0].line, 1);
  released.resolve();
  await running;
  assert.deepEqual(types.filter((type) => type.startsWith("step_")), ["step_started", "step_ended"]);
});
