import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { edit, fence, Project, XMD } from "./project.mjs";

test("acpx completes a plan, and takes it back", (context) => {
  const project = new Project(context);
  const acpx = (prompt) => {
    const agent = `'${XMD}' acp --agent-script '${project.scriptPath}'`;
    const words = ["--agent", agent, "--approve-all", "exec", prompt];
    const settings = { cwd: project.directory, env: project.environment, encoding: "utf8", timeout: 120_000 };
    return execFileSync(join(import.meta.dirname, "node_modules/.bin/acpx"), words, settings);
  };
  project.script(edit("six", "seven", fence("sh exec", "tr a-z A-Z < tides.txt")));
  assert.match(acpx("Move the tide"), /LOW AT SEVEN/);
  assert.equal(project.read("tides.txt"), "low at seven\n");
  acpx("/undo");
  assert.equal(project.read("tides.txt"), "low at six\n");
});
