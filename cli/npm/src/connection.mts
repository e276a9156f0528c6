// JSON-RPC with one `xmd serve` process.

import type { ChildProcessByStdio } from "node:child_process";
import type { Readable, Writable } from "node:stream";

import { AbortError, CallbackError, HostClosedError, JobError, ProtocolError, XmdError } from "./errors.mjs";
import type { EventParams, PermissionParams, QuestionParams, ReviewParams, RpcError, TurnParams } from "./schema.mjs";

const MAX_MESSAGE_BYTES = 64 << 20;
// Once a job has this many events waiting, no more is read, which slows the runs.
const MAX_WAITING = 256;

interface Calls {
  event: EventParams;
  review: ReviewParams;
  question: QuestionParams;
  permission: PermissionParams;
  turn: TurnParams;
}

export type Handlers = { [Method in keyof Calls]?: (params: Calls[Method], signal: AbortSignal) => unknown };

interface Call<Method extends keyof Calls = keyof Calls> {
  id?: number;
  method: Method;
  params: Calls[Method];
}

interface Response {
  id: number;
  result?: object;
  error?: RpcError;
}

interface Job {
  handlers: Handlers;
  /** Aborted by the caller's signal, by an exception in a handler, by closing, and at last by the job's end. */
  stop: AbortController;
  /** One for each call from xmd that waits its turn, oldest first. They resolve in that order. */
  inbox: Promise<void>[];
  /** Takes the result, or the XmdError. */
  end(outcome: object): void;
}

export class Connection {
  readonly #server: ChildProcessByStdio<Writable, Readable, null>;
  readonly #jobs = new Map<number, Job>();
  readonly #reading: Promise<void>;
  readonly #closing = new HostClosedError("the host was closed");
  #lastId = 0;

  constructor(server: ChildProcessByStdio<Writable, Readable, null>) {
    this.#server = server;
    // A write fails only once the server has ended, which the reading sees too.
    server.stdin.on("error", () => undefined);
    this.#reading = this.#read();
  }

  /** Runs a job. However this settles, the job has been torn down by then. */
  async call(method: string, params: object, handlers: Handlers, signal?: AbortSignal): Promise<unknown> {
    if (signal?.aborted) throw new AbortError(signal.reason, null);
    if (!this.#server.stdin.writable) throw new HostClosedError("the host has ended. Open another");
    const id = ++this.#lastId;
    this.#send({ id, method, params });

    const stop = new AbortController();
    const abort = () => stop.abort(signal?.reason);
    const cancel = () => this.#send({ method: "cancel", params: { job: id } });
    signal?.addEventListener("abort", abort);
    stop.signal.addEventListener("abort", cancel);
    const inbox: Promise<void>[] = [];
    const outcome = await new Promise<object>((end) => this.#jobs.set(id, { handlers, stop, inbox, end }));
    await inbox.at(-1);
    this.#jobs.delete(id);
    signal?.removeEventListener("abort", abort);
    stop.signal.removeEventListener("abort", cancel);

    try {
      // A failed teardown wins over every other ending.
      if (outcome instanceof JobError && outcome.code === "teardown") throw outcome;
      const reason: unknown = stop.signal.reason;
      if (stop.signal.aborted && reason !== this.#closing) {
        throw reason === signal?.reason ? new AbortError(reason, outcome) : new CallbackError(reason, outcome);
      }
      if (outcome instanceof XmdError) throw outcome;
      return outcome;
    } finally {
      stop.abort();
    }
  }

  /** Ends the input, at which xmd tears every job down and exits. */
  async close(): Promise<void> {
    this.#server.stdin.end();
    for (const job of this.#jobs.values()) job.stop.abort(this.#closing);
    await this.#reading;
  }

  #send(message: object): void {
    const line = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    if (line.length > MAX_MESSAGE_BYTES) {
      throw new ProtocolError("the message is longer than 64 MiB, and was not sent. Send less at a time");
    }
    if (this.#server.stdin.writable) this.#server.stdin.write(line);
  }

  async #read(): Promise<void> {
    const closed = new Promise<string>((resolve) => this.#server.on("close", (status, signal) => resolve(String(status ?? signal))));
    let unfinished = "";
    for await (const chunk of this.#server.stdout.setEncoding("utf8") as AsyncIterable<string>) {
      const ends = chunk.split("\n");
      const rest = ends.pop() ?? "";
      for (const end of ends) {
        await this.#deliver(JSON.parse(unfinished + end) as Call | Response);
        unfinished = "";
      }
      unfinished += rest;
    }
    this.#server.stdin.end();
    const error = new HostClosedError(`xmd ended with status ${await closed} before the job did`);
    for (const job of this.#jobs.values()) job.end(error);
  }

  async #deliver(message: Call | Response): Promise<void> {
    if (!("method" in message)) {
      this.#jobs.get(message.id)?.end(outcomeOf(message));
      return;
    }
    const job = this.#jobs.get(Number(message.params.job));
    if (!job || job.stop.signal.aborted) return;
    job.inbox.push(this.#take(job, message, job.inbox.at(-1)));
    if (job.inbox.length > MAX_WAITING) await job.inbox[0];
  }

  async #take(job: Job, call: Call, previous?: Promise<void>): Promise<void> {
    await previous;
    if (!job.stop.signal.aborted) {
      const handled = this.#handle(job, call);
      // An answer is not awaited, since the job may end while its question is open.
      if (call.id === undefined) await unlessAborted(handled, job.stop.signal);
    }
    void job.inbox.shift();
  }

  async #handle<Method extends keyof Calls>({ handlers, stop }: Job, { id, method, params }: Call<Method>): Promise<void> {
    try {
      const result = await handlers[method]?.(params, stop.signal);
      if (id !== undefined) this.#send({ id, result: result ?? null });
    } catch (error) {
      stop.abort(error);
    }
  }
}

function outcomeOf({ result = {}, error }: Response): object {
  if (!error) return result;
  return error.data ? new JobError(error.data) : new ProtocolError(error.message);
}

function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      signal.removeEventListener("abort", done);
      resolve();
    };
    signal.addEventListener("abort", done);
    if (signal.aborted) done();
    void work.then(done);
  });
}
