// The host: one xmd process, and a method for each sort of job.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";

import { type Agent, conversationsWith } from "./agent.mjs";
import { Connection, type Handlers } from "./connection.mjs";
import { locate } from "./locate.mjs";
import type * as schema from "./schema.mjs";

/** The signal fires once the job no longer needs the answer. */
type Callback<Given, Answer> = (given: Given, signal: AbortSignal) => Answer | Promise<Answer>;

export interface HostOptions {
  /** How many plans and runs go on at once. */
  jobs?: number;
  /** How many may wait. One more fails at once. */
  max_queued?: number;
  /** A cap on the tokens of all planning together. */
  max_total_tokens?: number;
  /** An xmd to use in place of this package's. */
  binary?: string;
  env?: NodeJS.ProcessEnv;
}

export interface JobOptions {
  /** The project's directory. */
  cwd: string;
  /** Cancels the job. The call then rejects with an `AbortError`, once the job has been torn down. */
  signal?: AbortSignal;
}

export interface PlanCallbacks {
  /** A function, or a known agent's name. Without it the settings choose. */
  agent?: Agent | string;
  review?: Callback<schema.Review, schema.Decision>;
  /** It is only told, and cannot veto a step. Far behind, it holds every job up, so it must not await the host. */
  on_event?: Callback<schema.Event, unknown>;
}

export interface RunCallbacks extends PlanCallbacks {
  /** Answers each `<Elicit>`. */
  ask?: Callback<schema.Question, unknown>;
  /** Decides what the agent of a `<Prompt>` may do beyond reading. */
  permit?: Callback<string, boolean>;
}

/** Runs any number of jobs at once in one xmd process. A callback that throws cancels its job, with a `CallbackError`. */
export class Host {
  readonly #connection: Connection;

  private constructor(connection: Connection) {
    this.#connection = connection;
  }

  static async open({ jobs, max_queued, max_total_tokens, binary, env }: HostOptions = {}): Promise<Host> {
    const caps = Object.entries({ jobs, "max-queued": max_queued, "max-total-tokens": max_total_tokens });
    const words = ["serve", ...caps.flatMap(([name, cap]) => (cap === undefined ? [] : `--${name}=${String(cap)}`))];
    // Ctrl-C is this program's to handle. If it dies, xmd sees its input end.
    const server = spawn(binary ?? locate(), words, { env, stdio: ["pipe", "pipe", "inherit"], detached: true });
    await once(server, "spawn");
    return new Host(new Connection(server));
  }

  /** Cancels every job, whose call then ends as the job did, and waits for xmd to exit. */
  close(): Promise<void> {
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Has an agent write a Plan, and gives its source once it is approved. Nothing is run. */
  async plan(prompt: string, options: JobOptions & PlanCallbacks & schema.PlanOptions): Promise<string> {
    return (await this.plan_with_lock(prompt, options)).plan;
  }

  /** As `plan`, and gives the `lock` too, which holds a run in any other checkout to the approved change. */
  plan_with_lock(prompt: string, options: JobOptions & PlanCallbacks & schema.PlanOptions): Promise<schema.PlanResult> {
    return this.#callWithAgent("plan", { prompt }, options) as Promise<schema.PlanResult>;
  }

  /** Has an agent read the project and answer a question, in Markdown. Nothing is changed or run. */
  async ask(question: string, options: JobOptions & Omit<PlanCallbacks, "review"> & schema.PlanOptions): Promise<string> {
    return ((await this.#callWithAgent("ask", { prompt: question }, options)) as schema.AskResult).answer;
  }

  /** Runs a document's text, which is trusted. Its output comes as events. */
  run(document: string, options: JobOptions & RunCallbacks & schema.RunOptions): Promise<schema.RunResult> {
    return this.#callWithAgent("run", { document }, options) as Promise<schema.RunResult>;
  }

  /** Gives a document's problems and actions. */
  check(document: string, options: JobOptions & schema.SourceOptions): Promise<schema.Report> {
    return this.#call("check", { document }, options) as Promise<schema.Report>;
  }

  /** Gives what a document would do to the files as they are now. */
  preview(document: string, options: JobOptions & schema.PreviewOptions): Promise<schema.PreviewResult> {
    return this.#call("preview", { document }, options) as Promise<schema.PreviewResult>;
  }

  /** Evaluates text that nobody has reviewed. It can only read. */
  evaluate(text: string, options: JobOptions & schema.EvaluateOptions): Promise<schema.Evaluation> {
    return this.#call("evaluate", { text }, options) as Promise<schema.Evaluation>;
  }

  /** Takes back the latest run that changed something, or the one that `checkpoint` names. */
  undo(options: JobOptions & schema.UndoOptions): Promise<schema.UndoResult> {
    return this.#call("undo", {}, options) as Promise<schema.UndoResult>;
  }

  /** Takes back the latest undo. */
  redo(options: JobOptions & schema.RedoOptions): Promise<schema.UndoResult> {
    return this.#call("redo", {}, options) as Promise<schema.UndoResult>;
  }

  /** Says how far the task for a Prompt has come, if it is planned with the option `rest`. */
  progress(prompt: string, options: JobOptions & schema.ProgressOptions): Promise<schema.Progress> {
    return this.#call("progress", { prompt }, options) as Promise<schema.Progress>;
  }

  /** Lists the project's runs, newest first. */
  async log({ cwd, signal }: JobOptions): Promise<schema.LoggedRun[]> {
    return ((await this.#connection.call("log", { cwd: resolve(cwd) }, {}, signal)) as schema.LogResult).runs;
  }

  /** Says what is installed, and what works. */
  doctor({ cwd, signal }: JobOptions): Promise<schema.Diagnosis> {
    return this.#connection.call("doctor", { cwd: resolve(cwd) }, {}, signal) as Promise<schema.Diagnosis>;
  }

  #callWithAgent(method: string, subject: object, given: JobOptions & RunCallbacks): Promise<unknown> {
    const { agent, review, ask, permit, on_event, ...options } = given;
    const handlers: Handlers = {};
    if (on_event) handlers.event = ({ event }, signal) => on_event(event, signal);
    if (review) handlers.review = (params, signal) => review(params.review, signal);
    if (ask) handlers.question = ({ question }, signal) => ask(question, signal);
    if (permit) handlers.permission = ({ title }, signal) => permit(title, signal);
    if (typeof agent === "function") handlers.turn = conversationsWith(agent);
    const params = { ...subject, agent: typeof agent === "string" ? agent : undefined, handles: Object.keys(handlers) };
    return this.#call(method, params, options, handlers);
  }

  #call(method: string, params: object, { cwd, signal, ...options }: JobOptions, handlers: Handlers = {}): Promise<unknown> {
    return this.#connection.call(method, { ...params, cwd: resolve(cwd), options }, handlers, signal);
  }
}
