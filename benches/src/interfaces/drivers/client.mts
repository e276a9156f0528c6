// Takes the steps of a scenario through the Node client, as the agent and the reviewer too.
//
// client.mjs XMD STEPS, in the project. scenario.rs has the form of STEPS, and programs.rs that of what is printed.

import { readFileSync } from "node:fs";

import { type Decision, type Event, Host, type schema } from "../../../../cli/npm/src/index.mjs";

const SHOWN_CHARACTERS = 1000;
const cwd = ".";

interface Round {
  prompt: string;
  session: string;
  follows_up: boolean;
  replies: string[];
  objections: { decision: Decision }[];
}

type Step = ({ kind: "plan" | "ask" } & Round) | { kind: "run"; path: string } | { kind: "undo" | "redo" | "log" };

interface Scenario {
  steps: Step[];
  options: { rehearse?: boolean; check?: string; branch?: string; history?: string };
}

const [binary, file] = process.argv.slice(2);
const scenario = JSON.parse(readFileSync(file, "utf8")) as Scenario;
const { rehearse = false, check, ...options } = scenario.options;
let shown = "";

function show(text: string): void {
  shown = (shown + text).slice(-SHOWN_CHARACTERS);
}

function on_event(event: Event): void {
  if (event.type === "output") show(event.text);
}

async function take(host: Host, step: Step): Promise<unknown> {
  switch (step.kind) {
    case "plan":
      return planAndRun(host, step);
    case "ask":
      return host.ask(step.prompt, { cwd, agent: () => step.replies[0], session: step.session }).then(show);
    case "run":
      return run(host, readFileSync(step.path, "utf8"), {});
    case "undo":
      return host.undo({ cwd });
    case "redo":
      return host.redo({ cwd });
    case "log":
      return host.log({ cwd }).then((runs) => show(runs.map(({ task }) => task).join("")));
  }
}

async function planAndRun(host: Host, round: Round): Promise<void> {
  const { prompt, session, follows_up, replies, objections } = round;
  const agent = () => replies.shift() ?? "";
  const review = (): Decision => objections.shift()?.decision ?? { decision: "Approve" };
  const plan = await host.plan(prompt, { cwd, agent, review, on_event, session, follow_up: follows_up, check, ...options });
  if (rehearse) await run(host, plan, { rehearse });
  const report = await run(host, plan, { session, sandbox: rehearse });
  if ("replan" in report) await planAndRun(host, { ...round, prompt: "", follows_up: true });
}

function run(host: Host, document: string, more: schema.RunOptions): Promise<schema.RunResult> {
  return host.run(document, { cwd, on_event, ...options, ...more });
}

const { user, system } = process.cpuUsage();
const started = performance.now();
const host = await Host.open({ binary });
for (const step of scenario.steps) await take(host, step);
await host.close();
console.log(JSON.stringify({ seconds: (performance.now() - started) / 1e3, start_up: (user + system) / 1e6, shown }));
