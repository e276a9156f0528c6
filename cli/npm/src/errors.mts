// What a call can reject with.

import { inspect } from "node:util";

import type { Diagnostic, ErrorCode, JobFailure, PlanResult, Rehearsal, RunReport } from "./schema.mjs";

/** The base of all that this package throws. */
export class XmdError extends Error {
  override name = this.constructor.name;
}

/** The host has been closed, or its process has ended. */
export class HostClosedError extends XmdError {}

/** The request was refused before anything started, as for an unknown option. */
export class ProtocolError extends XmdError {}

/** A job failed, and has been torn down. Decide by `code`, never by the message. */
export class JobError extends XmdError {
  readonly code: ErrorCode;
  readonly file: string | null;
  readonly line: number | null;
  readonly diagnostics: Diagnostic[];
  /** What a run did before it failed. */
  readonly report: RunReport | null;
  /** What a rehearsal changed in its view before it failed. */
  readonly rehearsal: Rehearsal | null;
  /** For a document that failed: the Prompt for a Plan that finishes its task. */
  readonly fix_prompt: string | null;
  /** For planning that failed after its approval: the Plan and its lock. */
  readonly approved: PlanResult | null;

  constructor(failure: JobFailure) {
    super(failure.message);
    this.code = failure.code;
    this.file = failure.file;
    this.line = failure.line;
    this.diagnostics = failure.diagnostics;
    this.report = failure.report;
    this.rehearsal = failure.rehearsal;
    this.fix_prompt = failure.fix_prompt;
    this.approved = failure.approved ?? null;
  }
}

/** The caller's side cancelled a job, for the reason in `cause`. The job may have done its work by then. */
export class InterruptedError extends XmdError {
  /** The job's result or its `XmdError`, or null if it never started. */
  readonly outcome: object | null;
  /** What a run did, whether or not it finished. */
  readonly report: RunReport | null;

  constructor(cause: unknown, outcome: object | null) {
    super(`the job was interrupted: ${cause instanceof Error ? cause.message : inspect(cause)}`, { cause });
    this.outcome = outcome;
    if (outcome instanceof JobError) this.report = outcome.report;
    else this.report = outcome && "steps" in outcome ? (outcome as RunReport) : null;
  }
}

/** The signal was aborted. `cause` is its reason. */
export class AbortError extends InterruptedError {}

/** A callback threw. `cause` is what it threw. */
export class CallbackError extends InterruptedError {}
