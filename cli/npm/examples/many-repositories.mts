// Sets one version in several repositories at once, with a reviewer and an agent of its own.
//
// node many-repositories.mjs 2.0.0 REPOSITORY...

import { type Agent, type Decision, Host, JobError, type Review, type schema } from "xmd";

/** Stands in for a model. A real one passes `messages` to its SDK, and returns the text of the reply. */
function agentFor(version: string): Agent {
  return ({ prompt, messages }) => {
    if (messages.length === 1) return '<File path="VERSION" as="version" />';
    const result = JSON.parse(prompt.split("\n").find((line) => line.startsWith('{"')) ?? "") as schema.Evaluation;
    const old = (result.observations[0].value as string).trim();
    const edit = `<File.Edit path="VERSION" old={${JSON.stringify(old)}} new={${JSON.stringify(version)}} />`;
    return `# Release ${version}\n\n${edit}\n`;
  };
}

/** Approves a Plan that edits VERSION and does nothing else. */
function review({ actions, diagnostics }: Review): Decision {
  const editsVersion = actions.length === 1 && actions[0].kind === "edit" && actions[0].subject === "VERSION";
  const hasErrors = diagnostics.some((problem) => problem.severity === "error");
  return { decision: editsVersion && !hasErrors ? "Approve" : "Stop" };
}

async function release(host: Host, cwd: string, version: string): Promise<void> {
  try {
    const signal = AbortSignal.timeout(600_000);
    const plan = await host.plan(`Set VERSION to ${version}`, { cwd, review, agent: agentFor(version), signal });
    const report = await host.run(plan, { cwd, undo_on_failure: true, signal });
    console.log(`${cwd}: changed ${report.changes.map((file) => file.path).join(", ") || "nothing"}`);
  } catch (error) {
    if (!(error instanceof JobError)) throw error;
    console.error(`${cwd}: ${error.code}: ${error.message}`);
    process.exitCode = 1;
  }
}

const [version, ...repositories] = process.argv.slice(2);
const host = await Host.open();
try {
  await Promise.all(repositories.map((repository) => release(host, repository, version)));
} finally {
  await host.close();
}
