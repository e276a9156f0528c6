import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Editor, requireValidMessage, textOf } from "./editor.mjs";
import { edit, fence, Project, XMD } from "./project.mjs";

const READ = '<File path="tides.txt" as="tides" />';
const FORMS = { capabilities: { elicitation: { form: {} } } };
const QUESTION = `# Ask

<Elicit as="tide" schema={{type: "object", required: ["kind", "hour"], properties: {kind: {enum: ["low", "high"]}, hour: {type: "integer", maximum: 23}}}}>
Which tide?
</Elicit>

<File path="answer.txt">{tide.kind} at {tide.hour}</File>
`;

/** A test with a project of its own. */
function inProject(name, work) {
  test(name, { timeout: 120_000 }, (context) => work(new Project(context)));
}

function inEditor(name, work, settings) {
  inProject(name, (project) => Editor.with(project, (editor) => work(editor, project), settings));
}

test("the schema refuses a payload that does not fit its method", () => {
  const update = (update) => ({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "a", update } });
  requireValidMessage(update({ sessionUpdate: "plan", entries: [] }));
  assert.throws(() => requireValidMessage(update({ sessionUpdate: "plan", entries: [{}] })));
  assert.throws(() => requireValidMessage({ jsonrpc: "2.0", id: 1, result: { stopReason: "done" } }, "session/prompt"));
});

inEditor("a Plan is written, reviewed, run and undone", async (editor, project) => {
  const plan = edit("six", "seven", fence("sh exec", "cat tides.txt | tee copy.txt"));
  project.script(READ, plan);
  const turn = await editor.prompt("Move the tide", { choices: ["allow"] });
  assert.equal(turn.stopReason, "end_turn");
  assert.deepEqual([project.read("tides.txt"), project.read("copy.txt")], ["low at seven\n", "low at seven\n"]);

  const progress = turn.calls.filter((call) => call.kind === "read");
  const phases = ["Writing draft 1 of 10", "Information request 1 of 8", "Writing draft 1 of 10", "Checking draft 1 of 10"];
  assert.deepEqual(progress.map((call) => call.title), phases);
  assert.doesNotMatch(JSON.stringify(progress), /tides|six/);
  assert.ok(textOf(turn.calls.find((call) => call.title === "The source of draft 1")).includes(plan));

  const [{ toolCall, options }] = turn.asked;
  assert.deepEqual(options.map((option) => option.name), ["Approve and run", "Reject", "Save only"]);
  const diff = { type: "diff", path: project.path("tides.txt"), oldText: "low at six\n", newText: "low at seven\n" };
  assert.deepEqual([toolCall.kind, toolCall.content[0].content.text, toolCall.content[1]], ["execute", "`tides.txt`", diff]);
  assert.match(textOf(toolCall), /cat tides.txt \| tee copy.txt/);

  const [write, command] = turn.calls.slice(-2);
  assert.deepEqual([write.kind, write.locations], ["edit", [{ path: project.path("tides.txt") }]]);
  assert.deepEqual([command.kind, command.status], ["execute", "completed"]);
  assert.match(textOf(command), /low at seven/);
  const statuses = turn.of("plan").map(({ entries }) => entries.map((entry) => entry.status).join(" "));
  assert.deepEqual([statuses[0], statuses.at(-2), statuses.at(-1)], ["pending pending", "completed in_progress", "completed completed"]);

  await editor.prompt("/undo", { choices: ["reject"] });
  assert.equal(project.read("tides.txt"), "low at seven\n");
  const undone = await editor.prompt("/undo", { choices: ["allow"] });
  assert.match(textOf(undone.asked[0].toolCall), /remove +copy.txt/);
  assert.deepEqual([project.read("tides.txt"), project.read("copy.txt")], ["low at six\n", undefined]);
});

inEditor("the review has every kind of change, and what is not known", async (editor, project) => {
  project.write("old.txt", "old\n");
  project.write("data.bin", Buffer.from([0, 255, 1]));
  project.script(`# Tidy\n
<File.Move path="old.txt" to="new.txt" />\n
<File.Delete path="data.bin" />\n
<File.Create path="go.sh" executable>\n${fence("sh", "true")}</File.Create>\n
<If condition={Date.now() < 0}>\n<File.Delete path="tides.txt" />\n</If>\n`);
  const turn = await editor.prompt("Tidy", { choices: ["allow"] });
  const [{ toolCall }] = turn.asked;
  const diffs = toolCall.content.filter((part) => part.type === "diff").map((it) => [it.path, it.oldText ?? null, it.newText]);
  const expected = [["new.txt", "old\n", "old\n"], ["go.sh", null, "true\n"], ["tides.txt", "low at six\n", ""]];
  assert.deepEqual(diffs, expected.map(([name, ...texts]) => [project.path(name), ...texts]));
  for (const note of [/moved here from `old.txt`/, /`data.bin` is deleted, and is not text/, /new and executable/, /may or may not run/]) {
    assert.match(textOf(toolCall), note);
  }
  assert.deepEqual(turn.calls.slice(-3).map((call) => call.kind), ["move", "delete", "edit"]);
  assert.deepEqual(turn.of("plan").at(-1).entries.map((entry) => entry.status), Array(3).fill("completed"));
});

inEditor(
  "requests and their results are shown under --verbose",
  async (editor, project) => {
    project.script(READ, edit("six", "seven"));
    const turn = await editor.prompt("Move the tide", { choices: ["save"] });
    assert.match(textOf(turn.calls[1]), /tides.txt[^]*low at six/);
  },
  { options: ["--verbose"] },
);

inEditor("the prompt after a rejection is the feedback, and a saved Plan runs only when told to", async (editor, project) => {
  project.script(edit("six", "seven"), edit("six", "eight"));
  assert.equal((await editor.prompt("Move the tide", { choices: ["reject"] })).stopReason, "end_turn");
  assert.match((await editor.prompt("Later than that", { choices: ["save"] })).text, /Draft 2/);
  assert.equal(project.read("tides.txt"), "low at six\n");
  const kept = execFileSync(XMD, ["sessions", "show", editor.sessionId], { cwd: project.directory, env: project.environment });
  assert.equal(kept.toString(), edit("six", "eight"));
  await editor.prompt("/run");
  assert.equal(project.read("tides.txt"), "low at eight\n");
});

inEditor("a command after a rejection leaves the draft", async (editor, project) => {
  project.script(edit("six", "seven"));
  await editor.prompt("Move the tide", { choices: ["reject"] });
  project.script(edit("six", "nine"));
  assert.match((await editor.prompt("/plan Something else", { choices: ["allow"] })).text, /^\*\*Draft 1:/m);
  assert.equal(project.read("tides.txt"), "low at nine\n");
});

inEditor("rejecting the tenth draft ends the planning, and is no error", async (editor, project) => {
  project.script(...Array(10).fill(edit("six", "seven")));
  for (let draft = 1; draft <= 10; draft++) {
    const turn = await editor.prompt("Not like that", { choices: ["reject"] });
    assert.deepEqual([turn.stopReason, /agent's last draft/.test(turn.text)], ["end_turn", draft === 10]);
  }
  assert.match((await editor.prompt("Start again", { choices: ["save"] })).text, /Draft 1\b/);
});

inEditor("a draft that keeps its errors is not offered for approval", async (editor, project) => {
  project.script(...Array(4).fill("# Broken\n\n<Nowhere />\n"), edit("six", "seven"));
  const broken = await editor.prompt("Move the tide");
  assert.deepEqual([broken.stopReason, broken.asked], ["end_turn", []]);
  assert.match(broken.text, /cannot be approved/);
  await editor.prompt("Use File.Edit", { choices: ["allow"] });
  assert.equal(project.read("tides.txt"), "low at seven\n");
});

inEditor("neither an undo nor a saved Plan destroys later work unless it is forced", async (editor, project) => {
  project.script('# Replace\n\n<File path="tides.txt">high</File>\n');
  await editor.prompt("Replace it", { choices: ["save"] });
  project.write("tides.txt", "mine\n");
  assert.match((await editor.prompt("/run")).error.message, /changed since the Plan was approved/);
  await editor.prompt("/run force");
  project.write("tides.txt", "mine again\n");
  assert.equal((await editor.prompt("/undo")).error.data.code, "later_work");
  await editor.prompt("/undo force", { choices: ["allow"] });
  assert.equal(project.read("tides.txt"), "mine\n");
});

inEditor("a failed run is an error with its place, and /fix plans from it", async (editor, project) => {
  project.script(edit("six", "seven", fence("sh exec", "echo wrong $((6 * 7)) >&2; exit 3")));
  const failed = await editor.prompt("Move the tide", { choices: ["allow"] });
  assert.deepEqual([failed.error.data.code, failed.error.data.line], ["document", 5]);
  assert.equal(failed.calls.at(-1).status, "failed");
  assert.match(textOf(failed.calls.at(-1)), /wrong 42[^]*Exit status 3/);
  project.script(edit("seven", "eight"));
  await editor.prompt("/fix mind the hour", { choices: ["allow"] });
  assert.equal(project.read("tides.txt"), "low at eight\n");
  const kept = execFileSync(XMD, ["sessions", "--json"], { cwd: project.directory, env: project.environment });
  assert.match(JSON.parse(kept)[0].prompt, /Move the tide[^]*wrong 42[^]*mind the hour/);
});

inEditor("a cancel is answered once the run's command has ended", async (editor, project) => {
  project.script(edit("six", "seven", fence("sh exec", 'trap "sleep 0.3; exit" TERM; echo "process $$"; sleep 600 & wait')));
  let pid;
  const onUpdate = (update) => {
    const found = textOf({ content: [update.content].flat().filter(Boolean) }).match(/process (\d+)/);
    if (found && !pid) [pid] = [Number(found[1]), editor.cancel()];
  };
  const turn = await editor.prompt("Wait", { choices: ["allow"], onUpdate });
  assert.equal(turn.stopReason, "cancelled");
  assert.throws(() => process.kill(pid, 0), { code: "ESRCH" });
  await editor.prompt("/undo", { choices: ["allow"] });
  assert.equal(project.read("tides.txt"), "low at six\n");
});

inEditor("planning that is cancelled in a turn or at its review can be continued", async (editor, project) => {
  project.script({ reply: "never", delay_ms: 600_000 });
  const onUpdate = (update) => update.sessionUpdate === "tool_call" && editor.cancel();
  assert.equal((await editor.prompt("Move the tide", { onUpdate })).stopReason, "cancelled");
  project.script(edit("six", "seven"));
  assert.equal((await editor.prompt("/continue", { choices: ["cancel"] })).stopReason, "cancelled");
  assert.equal(project.read("tides.txt"), "low at six\n");
  project.script();
  await editor.prompt("/continue", { choices: ["allow"] });
  assert.equal(project.read("tides.txt"), "low at seven\n");
});

inProject("a session is loaded by a later xmd, with its attachments, its Plans and its open review", async (project) => {
  const uri = pathToFileURL(project.path("tides.txt")).href;
  const attached = [
    { type: "text", text: "Move the tide in" },
    { type: "resource_link", name: "tides.txt", uri },
    { type: "resource", resource: { uri: "untitled:1", text: "by an hour" } },
  ];
  const sessionId = await Editor.with(project, async (editor) => {
    project.script(edit("six", "seven"));
    await editor.prompt(attached, { choices: ["allow"] });
    project.script(edit("seven", "eight"));
    await editor.prompt("And again", { choices: ["reject"] });
    return editor.sessionId;
  });
  await Editor.with(project, async (editor) => {
    const { sessions } = await editor.connection.request("session/list", { cwd: project.directory });
    assert.deepEqual(sessions.map((session) => session.sessionId), [sessionId]);
    const loaded = await editor.load(sessionId);
    const [first, second] = loaded.of("user_message_chunk").map((chunk) => chunk.content.text);
    assert.match(first, /^Move the tide in `tides.txt`[^]*by an hour/);
    assert.equal(second, "And again");
    assert.match(loaded.text, /Approved Plan[^]*new="seven"[^]*Draft 1[^]*\+low at eight/);
    project.script(edit("seven", "nine"));
    assert.match((await editor.prompt("Later than that", { choices: ["allow"] })).text, /Draft 2/);
    assert.equal(project.read("tides.txt"), "low at nine\n");
    await editor.connection.request("session/close", { sessionId });
    assert.equal((await editor.prompt("/run")).error.code, -32002);
    await editor.connection.request("session/resume", { ...editor.place, sessionId });
    project.write("tides.txt", "high at seven\n");
    assert.match((await editor.prompt("/run")).error.message, /the diff that was reviewed/);
    await editor.prompt("/run force");
    assert.equal(project.read("tides.txt"), "high at nine\n");
  });
});

inEditor(
  "an <Elicit> is a form, which is shown again if its answer does not fit",
  async (editor, project) => {
    project.script(QUESTION);
    const forms = [{ kind: "high", hour: 24 }, { kind: "high", hour: 9 }];
    const [, first, second] = (await editor.prompt("Ask me", { choices: ["allow"], forms })).asked;
    assert.deepEqual([first.message, first.requestedSchema.required], ["Which tide?", ["kind", "hour"]]);
    assert.match(second.message, /does not fit/);
    assert.equal(project.read("answer.txt"), "high at 9");
    assert.equal((await editor.prompt("/run force", { forms: ["decline"] })).error.data.code, "unanswered");
  },
  FORMS,
);

inEditor("without forms, an <Elicit> is answered by the next prompts", async (editor, project) => {
  project.script(QUESTION);
  assert.match((await editor.prompt("Ask me", { choices: ["allow"] })).text, /Write one of these/);
  await editor.prompt("high");
  assert.match((await editor.prompt("noon")).text, /Type a number/);
  assert.equal(project.read("answer.txt"), undefined);
  await editor.prompt("12");
  assert.equal(project.read("answer.txt"), "high at 12");
});

inEditor(
  "an editor that shows terminals gets a command's output in one",
  async (editor, project) => {
    project.script(edit("six", "seven", fence("sh exec", "cat tides.txt; exit 4")));
    const turn = await editor.prompt("Move the tide", { choices: ["allow"] });
    const [{ terminalId: terminal_id }] = turn.calls.at(-1).content;
    assert.deepEqual(turn.updates.flatMap((update) => update._meta ?? []), [
      { terminal_info: { terminal_id } },
      { terminal_output: { terminal_id, data: "low at seven\n" } },
      { terminal_exit: { terminal_id, exit_code: 4 } },
    ]);
  },
  { capabilities: { _meta: { terminal_output: true } } },
);

inEditor("a command with a great deal of output shows its end", async (editor, project) => {
  project.script(edit("six", "seven", fence("sh exec", "seq 500000")));
  const shown = textOf((await editor.prompt("Count", { choices: ["allow"] })).calls.at(-1));
  assert.match(shown, /^The first \d+ bytes are left out[^]*\n500000\n/);
  assert.ok(shown.length < 66_000);
});

inEditor("a <Plan> inside a Plan has a review of its own, and is not run", async (editor, project) => {
  project.script('# Outer\n\n<Plan as="inner">Write another</Plan>\n\n<File path="inner.md">{inner}</File>\n');
  const [, inner] = (await editor.prompt("Plan to plan", { choices: ["allow", "allow"] })).asked;
  assert.deepEqual(inner.options.map((option) => option.name), ["Approve", "Reject"]);
  assert.match(project.read("inner.md"), /^# Outer/);
});

inEditor("/rehearse leaves the project alone through a failure and its fix, shows the real diff, and asks", async (editor, project) => {
  project.script(edit("six", "seven", fence("sh exec", "exit 1")));
  assert.equal((await editor.prompt("/rehearse Move the tide", { choices: ["allow"] })).error.data.code, "document");
  project.script(edit("six", "eight", fence("sh exec", "tr a-z A-Z < tides.txt > loud.txt")));
  const [, { toolCall }] = (await editor.prompt("/fix", { choices: ["allow", "reject"] })).asked;
  const diffs = toolCall.content.filter((part) => part.type === "diff").map((diff) => [diff.path, diff.newText]);
  assert.deepEqual(diffs, [[project.path("loud.txt"), "LOW AT EIGHT\n"], [project.path("tides.txt"), "low at eight\n"]]);
  assert.deepEqual([project.read("tides.txt"), project.read("loud.txt")], ["low at six\n", undefined]);
  await editor.prompt("/rehearse", { choices: ["allow"] });
  assert.equal(project.read("loud.txt"), "LOW AT EIGHT\n");
});

inProject("the sandbox of the options or of a directory's settings confines a run, and can be widened", async (project) => {
  const outside = join(project.home, "outside.txt");
  project.script(`# Write outside\n\n${fence("sh exec", `echo in > inside.txt; echo out > '${outside}' || true`)}`);
  const writesOutside = async (...options) => {
    [outside, project.path("inside.txt")].forEach((path) => rmSync(path, { force: true }));
    await Editor.with(project, (editor) => editor.prompt("Write", { choices: ["allow"] }), { options });
    assert.equal(project.read("inside.txt"), "in\n");
    return existsSync(outside);
  };
  assert.equal(await writesOutside(), true);
  assert.equal(await writesOutside("--sandbox"), false);
  assert.equal(await writesOutside("--sandbox", "--allow-write", project.home), true);
  project.write("xmd.toml", "sandbox = true");
  assert.equal(await writesOutside(), false);
});

inProject("in the sandbox a draft may have a <Prompt> only with --allow-net", async (project) => {
  project.script(...Array(4).fill("# Ask\n\n<Prompt>Hello</Prompt>\n"));
  const plan = (options, person) => Editor.with(project, (editor) => editor.prompt("Ask", person), { options });
  assert.match((await plan(["--sandbox"])).text, /cannot be approved/);
  assert.match((await plan(["--sandbox", "--allow-net"], { choices: ["save"] })).text, /saved/);
});
