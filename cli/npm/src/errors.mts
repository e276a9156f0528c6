// What a call can reject with.

import type { Diagnostic, ErrorCode, JobFailure, Rehearsal, RunReport } from "./schema.mjs";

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

  constructor(failure: JobFailure) {
    super(failure.message);
    this.code = failure.code;
    this.file = failure.file;
    this.line = failure.line;
    this.diagnostics = failure.diagnostics;
    this.report = failure.report;
    this.rehearsal = failure.rehearsal;
    this.fix_prompt = failure.fix_prompt;
  }
}
