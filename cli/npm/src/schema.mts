// Generated from `xmd schema` by scripts/client-types. Do not edit.

/**
 * One line that xmd reads or prints.
 */
export type Message =
  | Event
  | Line
  | BatchRow
  | CheckedDocument[]
  | LoggedRun[]
  | PlanRequest
  | PlanResponse
  | AskRequest
  | AskResponse
  | ProgressRequest
  | ProgressResponse
  | RunRequest
  | RunResponse
  | CheckRequest
  | CheckResponse
  | PreviewRequest
  | PreviewResponse
  | EvaluateRequest
  | EvaluateResponse
  | UndoRequest
  | UndoResponse
  | RedoRequest
  | RedoResponse
  | LogRequest
  | LogResponse
  | DoctorRequest
  | DoctorResponse
  | CancelRequest
  | CancelResponse
  | ReviewRequest
  | ReviewResponse
  | QuestionRequest
  | QuestionResponse
  | PermissionRequest
  | PermissionResponse
  | TurnRequest
  | TurnResponse
  | EventNotification
  | CancelNotification
  | ErrorResponse;
/**
 * Something that happened in a job. A later release may add types and members.
 */
export type Event =
  | OutputEvent
  | StderrEvent
  | WarningEvent
  | ReplayingEvent
  | PhaseEvent
  | RequestEvent
  | DraftEvent
  | CheckedEvent
  | TurnEvent
  | TestEvent
  | CheckpointingEvent
  | StepStartedEvent
  | StepEndedEvent
  | NoticeEvent;
/**
 * How much a `Diagnostic` matters.
 */
export type Severity = "error" | "warning";
/**
 * A stage of planning.
 */
export type PhaseName =
  "drafting" | "request" | "checking" | "repairing" | "reviewing" | "explaining" | "testing_project" | "testing_draft";
/**
 * The kinds of `Refusal`.
 */
export type RefusalKind = "malformed" | "unauthorized" | "read_failed" | "timeout" | "overflow" | "failed";
/**
 * The sorts of `RunStep`.
 */
export type StepKind = "write" | "move" | "delete" | "command" | "daemon" | "fetch" | "prompt";
/**
 * A line that `xmd plan` and `xmd run` print beside the events.
 */
export type Line = QuestionLine | ReviewLine | ChangedLine | RehearsedLine | FinishedLine;
/**
 * As much of a file's mode as git knows.
 */
export type FileKind = "regular" | "executable" | "link";
/**
 * The sorts of `Action`.
 */
export type ActionKind =
  "write" | "delete" | "command" | "fetch" | "question" | "prompt" | "generated_write" | "edit" | "move" | "replan";
/**
 * Why a change is not known. It displays as the end of a sentence about the element.
 */
export type Uncertainty =
  | "computed_path"
  | "computed_text"
  | "conditional"
  | "repeated"
  | "generated"
  | "after_unknown"
  | "not_compared"
  | "conflict"
  | "too_many_steps"
  | "other_ignore_rules";
/**
 * How the check command ended.
 */
export type CheckEnding = "passed" | "failed" | "timed_out" | "too_much_output";
/**
 * What happened to a path.
 */
export type ChangeKind = "created" | "modified" | "deleted";
/**
 * What went wrong. A code keeps its name and its meaning in every later release, which may add others.
 */
export type ErrorCode =
  | "document"
  | "usage"
  | "settings"
  | "stopped"
  | "draft_problems"
  | "check_failed"
  | "too_many_requests"
  | "too_many_rounds"
  | "token_cap"
  | "refused_malformed"
  | "refused_unauthorized"
  | "refused_read_failed"
  | "refused_timeout"
  | "refused_overflow"
  | "refused_failed"
  | "missing_profile"
  | "agent_unavailable"
  | "agent_not_logged_in"
  | "agent_cut_off"
  | "agent_context_overflow"
  | "agent_used_tool"
  | "agent_silent"
  | "agent_failed"
  | "unanswered"
  | "provider"
  | "history_stale"
  | "history_corrupt"
  | "history_interrupted"
  | "history_lost_writes"
  | "history_unusable"
  | "store"
  | "checkpoint"
  | "sandbox"
  | "check_command"
  | "no_repository"
  | "branch_exists"
  | "branch"
  | "secret"
  | "cancelled"
  | "queue_full"
  | "timed_out"
  | "teardown"
  | "nothing_to_undo"
  | "later_work"
  | "undo_unfinished"
  | "busy"
  | "state"
  | "failed"
  | "unexpected";
/**
 * How a task of a batch ended.
 */
export type BatchStatus = "done" | "approved" | "stopped" | "failed";
/**
 * How a run ended.
 */
export type RunStatus = "succeeded" | "failed" | "running" | "killed" | "damaged";
/**
 * Names a request. The id of a request that starts a job is that job's id.
 */
export type Id = number | string;
/**
 * A method that xmd calls on the client. With `turn`, the client is the agent.
 */
export type Handled = "event" | "review" | "question" | "permission" | "turn";
/**
 * What is left to do of a task.
 */
export type Stage = "to_plan" | "to_run" | "done";
export type Health = ("ok" | "broken") | "missing";
/**
 * What was found of an agent. Nothing is started to find out, so a login is not checked.
 */
export type AgentState = "installed" | "not_installed" | "configured" | "no_key";
/**
 * What a reviewer decides. It converts into an `Answer`.
 */
export type Decision = ApproveDecision | RequestChangesDecision | EditDecision | DropDecision | StopDecision;

/**
 * The next piece of the rendered document.
 */
export interface OutputEvent {
  type: "output";
  text: string;
}
/**
 * The next piece of a command's standard error.
 */
export interface StderrEvent {
  type: "stderr";
  text: string;
}
/**
 * The check found something that does not stop the run.
 */
export interface WarningEvent {
  type: "warning";
  diagnostic: Diagnostic;
}
/**
 * One problem that the check or a run found.
 */
export interface Diagnostic {
  /**
   * Whether it stops a run.
   */
  severity: Severity;
  /**
   * A stable name for the kind of problem, such as `unknown-component`.
   */
  code: string;
  /**
   * What is wrong.
   */
  message: string;
  /**
   * The document, as it was named.
   */
  file: string;
  /**
   * Counted from 1.
   */
  line: number;
  /**
   * In characters, counted from 1.
   */
  column: number;
  /**
   * The source line. A very long one is cut to the part around the column, and `…` marks each cut.
   */
  source: string;
  /**
   * Where the problem starts and ends in `source`, in bytes.
   *
   * @minItems 2
   * @maxItems 2
   */
  highlight: [unknown, unknown];
  /**
   * What to do about it.
   */
  hint?: string | null;
}
/**
 * The history holds earlier work. The events that follow repeat it, but it is not done again.
 */
export interface ReplayingEvent {
  type: "replaying";
}
/**
 * Planning is about to do this. `count` starts at 1, and `text` says both in words.
 */
export interface PhaseEvent {
  type: "phase";
  phase: PhaseName;
  count: number;
  text: string;
}
/**
 * An information request, with its result or its refusal. Only a verbose job reports it.
 */
export interface RequestEvent {
  type: "request";
  request: string;
  result: Evaluation | null;
  refusal: Refusal | null;
}
/**
 * What generated text found and rendered. Its compact JSON is what an agent receives and what a bound counts.
 */
export interface Evaluation {
  /**
   * One for each read, in order, captured or not.
   */
  observations: Observation[];
  /**
   * The rendered text.
   */
  output: string;
}
/**
 * What one read found.
 */
export interface Observation {
  /**
   * `File`, `Glob`, `Grep`, `Git.Diff`, `Git.Log`, `Git.Show` or `Syntax`.
   */
  name: string;
  /**
   * What `as` would bind.
   */
  value: unknown;
}
/**
 * Work that was declined or could not be done, after which an agent or a document may go on.
 *
 * The message says what to do instead. It may quote the request, but never file content, a partial result or an
 * absolute host path, and a refused read never quotes the operating system.
 */
export interface Refusal {
  /**
   * What went wrong. Decide by this, never by the message.
   */
  kind: RefusalKind;
  /**
   * The cause and the next step, for a person or a model.
   */
  message: string;
}
/**
 * A draft. Only a verbose job reports it.
 */
export interface DraftEvent {
  type: "draft";
  draft: string;
}
/**
 * What the check of the last draft found. Only a verbose job reports it.
 */
export interface CheckedEvent {
  type: "checked";
  diagnostics: Diagnostic[];
}
/**
 * An agent finished a turn, or a history replayed one.
 */
export interface TurnEvent {
  type: "turn";
  usage: Usage | null;
  replayed: boolean;
}
/**
 * Tokens used.
 */
export interface Usage {
  /**
   * Tokens read by the model, cached ones included.
   */
  input_tokens: number;
  /**
   * Tokens written by the model.
   */
  output_tokens: number;
}
/**
 * A `<Test>` ended.
 */
export interface TestEvent {
  type: "test";
  name: string;
  failure: Diagnostic | null;
}
/**
 * The run is taking its checkpoint.
 */
export interface CheckpointingEvent {
  type: "checkpointing";
}
/**
 * The run is about to do this.
 */
export interface StepStartedEvent {
  type: "step_started";
  step: RunStep;
}
/**
 * One thing that a run did to the world.
 */
export interface RunStep {
  /**
   * Counts the steps of a run from 1.
   */
  id: number;
  /**
   * The line of the document that leads to it, as in its action.
   */
  line: number;
  /**
   * What sort of thing.
   */
  kind: StepKind;
  /**
   * The path, command, URL or prompt. Pass it through `visible` before showing it.
   */
  subject: string;
  /**
   * A command's exit status, if it came to one.
   */
  status?: number | null;
  /**
   * How long a command ran.
   */
  seconds?: number | null;
  /**
   * Whether it was carried out to its end, whatever a command's status.
   */
  finished: boolean;
}
/**
 * That step has ended.
 */
export interface StepEndedEvent {
  type: "step_ended";
  step: RunStep;
}
/**
 * Something that the user should be told. The job goes on.
 */
export interface NoticeEvent {
  type: "notice";
  message: string;
}
/**
 * An `<Elicit>` is about to be answered, with a value that passes `schema`. `name` is its `as`.
 */
export interface QuestionLine {
  type: "question";
  message: string;
  schema: unknown;
  name: string | null;
}
/**
 * A draft is about to be decided on. `schema` has the decisions that are allowed.
 */
export interface ReviewLine {
  type: "review";
  review: Review;
  schema: unknown;
}
/**
 * A draft under review. Its answer is a `Decision`.
 */
export interface Review {
  /**
   * The exact source.
   */
  draft: string;
  /**
   * Which draft this is, counted from 1.
   */
  number: number;
  /**
   * The text that the last review of this Plan showed.
   */
  previous: string | null;
  /**
   * How its effect differs from that of `previous`, unless one of them has errors.
   */
  revision?: Revision | null;
  /**
   * Why the part that the last answer named was not dropped. The draft is then the same as before.
   */
  not_dropped?: string | null;
  /**
   * What the check found. Any error rules out approval.
   */
  diagnostics: Diagnostic[];
  /**
   * What the draft will do when it runs, in document order.
   */
  actions: Action[];
  /**
   * What it will do to each file. Its conflicts are among the diagnostics too.
   */
  preview: Preview;
  /**
   * False for the last draft that the budget allows.
   */
  can_revise: boolean;
  /**
   * How the check command went on the draft's known changes, if there is one.
   */
  check?: CheckResult | null;
}
/**
 * What a reviewer who has seen the last draft has yet to see.
 */
export interface Revision {
  /**
   * Each file that comes out differently: `before` is what the last draft made of it, and `after` what this one does.
   */
  changes: FileChange[];
  /**
   * The actions that the last draft did not have, leaving out those that a diff settles.
   */
  added: Action[];
  /**
   * Likewise those that only the last draft had.
   */
  removed: Action[];
}
/**
 * One file before and after.
 */
export interface FileChange {
  /**
   * The file's own path in the workspace, with no link on the way to it.
   */
  path: string;
  /**
   * Where `before` was, if the file is renamed.
   */
  moved_from?: string | null;
  /**
   * `None` for a new file.
   */
  before: FileVersion | null;
  /**
   * `None` for a file that is removed.
   */
  after: FileVersion | null;
}
/**
 * What a file holds at one time.
 */
export interface FileVersion {
  /**
   * Whether it is executable, or a link.
   */
  kind: FileKind;
  /**
   * The content, if it is UTF-8.
   */
  text?: string;
  /**
   * The content otherwise.
   */
  base64?: string;
}
/**
 * One thing that a document does to the world outside it.
 */
export interface Action {
  /**
   * What sort of thing.
   */
  kind: ActionKind;
  /**
   * The path, URL, command or message as it is written. It may span lines.
   */
  subject: string;
  /**
   * Whether some of the subject is known only at run time.
   */
  computed: boolean;
  /**
   * The line of the document that leads to it.
   */
  line: number;
  /**
   * The project's component in which it stands, if not in the document itself.
   */
  through: string | null;
  /**
   * What else a reviewer should know, in words, such as that it is repeated.
   */
  notes?: string[];
}
/**
 * Every element that changes a file is in `changes` or in `unknown`. Commands are among a report's actions.
 */
export interface Preview {
  /**
   * Each file before the run and after it, in the order in which they are first changed.
   */
  changes: FileChange[];
  /**
   * The elements whose effect `changes` does not hold, in document order.
   */
  unknown: UnknownChange[];
  /**
   * The changes that cannot be made. One is a warning if an earlier step may prepare its file, or if it may not run.
   *
   * A write that parts a file from its other hard links is here too, as a warning with the code `hard-link`.
   */
  conflicts: Diagnostic[];
  /**
   * The steps that add up to `changes`, in the order of the run.
   */
  steps?: FileStep[];
}
/**
 * An element that changes files in a way that is known only when it runs.
 */
export interface UnknownChange {
  /**
   * The line of the document that leads to it.
   */
  line: number;
  /**
   * The project's component in which it stands, if not in the document itself.
   */
  through: string | null;
  /**
   * Its path, unless that is computed.
   */
  path: string | null;
  /**
   * Why it is not known.
   */
  reason: Uncertainty;
  /**
   * What it would do if it ran once, where that can be said.
   */
  change: FileChange | null;
}
/**
 * One element's known change to one file.
 */
export interface FileStep {
  /**
   * The line of the document that leads to it.
   */
  line: number;
  /**
   * The column at which its element starts.
   */
  column: number;
  /**
   * The project's component in which it stands, if not in the document itself.
   */
  through?: string | null;
  /**
   * The file's own path after the step.
   */
  path: string;
  /**
   * Its path before the step, if that moves it.
   */
  moved_from?: string | null;
}
/**
 * How the check command went. It displays as the end of a sentence about the command, such as "failed with status 1".
 */
export interface CheckResult {
  /**
   * The command, as the person wrote it.
   */
  command: string;
  /**
   * How it ended.
   */
  ending: CheckEnding;
  /**
   * Its exit status, if it exited by itself.
   */
  status: number | null;
  /**
   * The start and the end of what it printed, with secrets masked. Pass it through `visible` before showing it.
   */
  output: string;
  /**
   * How many of the draft's steps the view did not include: its commands, and its changes that are not known.
   */
  steps_left_out: number;
}
/**
 * A run has ended, and changed these files. If it is `undone`, they have been put back.
 */
export interface ChangedLine {
  type: "changed";
  files: ChangedFile[];
  undone: boolean;
}
/**
 * A file, link or directory that a run changed, or that an undo will.
 */
export interface ChangedFile {
  /**
   * From the working directory. A directory's ends in `/`.
   */
  path: string;
  /**
   * What happened to it.
   */
  change: ChangeKind;
}
/**
 * A rehearsal has ended, and left the project untouched.
 */
export interface RehearsedLine {
  type: "rehearsed";
  passed: boolean;
  /**
   * The real diff: each file as it is in the project, and as the run left it. A move is a deletion and a creation.
   */
  changes: FileChange[];
  /**
   * The other files that were changed, which are too large to be compared or cannot be read.
   */
  not_compared: ChangedFile[];
  /**
   * Where commands changed what git ignores, or `.git` itself. A directory's path ends in `/`.
   */
  ignored: string[];
  /**
   * Whether the view was an overlay, and not a copy.
   */
  used_overlay: boolean;
}
/**
 * The last line. `status` is the exit status, and `error` is null only if that is 0.
 */
export interface FinishedLine {
  type: "finished";
  status: number;
  error: ErrorReport | null;
  /**
   * The last Plan that was approved.
   */
  plan: string | null;
  /**
   * The text of its lock.
   */
  lock?: string | null;
  /**
   * The agent's answer, if the last round ended in one.
   */
  answer?: string | null;
  /**
   * What the document returned, if it declares `returns`.
   */
  value: unknown;
  /**
   * What the last run did.
   */
  report: RunReport | null;
}
/**
 * An error as data. It is also what a `Failure` serialises to.
 */
export interface ErrorReport {
  /**
   * What went wrong. Decide by this, never by the message.
   */
  code: ErrorCode;
  /**
   * The cause and the next step, for a person.
   */
  message: string;
  /**
   * The file, if the error has a place.
   */
  file: string | null;
  /**
   * Counted from 1.
   */
  line: number | null;
  /**
   * Every problem of a document or a draft. The first error among them gives the place.
   */
  diagnostics: Diagnostic[];
}
/**
 * What a run did, failed or not. Lines of its text that hold a secret are blanked.
 */
export interface RunReport {
  /**
   * What was done, in order. Steps that a history replayed are not among them.
   */
  steps: RunStep[];
  /**
   * In order of path. What commands changed is known only with a checkpoint.
   */
  changes: ChangedFile[];
  /**
   * Why the run failed, if it did.
   */
  failure: RunFailure | null;
  /**
   * The run's number in the log, if it took a checkpoint.
   */
  checkpoint: number | null;
  /**
   * Whether the changes were undone as soon as the run had failed.
   */
  undone: boolean;
  /**
   * What that undo could not take back, in words.
   */
  not_undone?: string[];
  /**
   * If the run ended at a `<Replan />`: the end of what it printed, for the next round, with secrets masked.
   */
  replan?: string | null;
  /**
   * The commit that a run on a branch has made. There is none if it changed nothing, or ended at a `<Replan />`.
   */
  commit?: BranchCommit | null;
  /**
   * The files that a run on a branch created and git ignores. They are removed with its worktree.
   */
  not_committed?: string[];
}
/**
 * Why and where a run failed.
 */
export interface RunFailure {
  /**
   * The cause.
   */
  message: string;
  /**
   * The document or component, if the failure has a place.
   */
  file: string | null;
  /**
   * Counted from 1.
   */
  line: number | null;
  /**
   * In characters, counted from 1.
   */
  column: number | null;
  /**
   * The end of the last command's output, both streams together, if that command did not succeed.
   */
  output: string | null;
}
/**
 * The commit that a task has made on its branch.
 */
export interface BranchCommit {
  /**
   * The branch, without `refs/heads/`.
   */
  branch: string;
  /**
   * The commit's whole id.
   */
  id: string;
  /**
   * How many files it changes.
   */
  files: number;
  /**
   * How many lines it adds.
   */
  added: number;
  /**
   * How many lines it removes.
   */
  removed: number;
}
/**
 * The line that `--batch` and `--each` print for a task when it ends.
 */
export interface BatchRow {
  /**
   * The `id` or the number of its line, or its directory as `--each` was given it.
   */
  id: unknown;
  status: BatchStatus;
  /**
   * The last Plan that was approved.
   */
  plan: string | null;
  /**
   * The text of that Plan's lock.
   */
  lock?: string | null;
  /**
   * The information requests of all its rounds.
   */
  requests: number;
  /**
   * The cause and the next step, for a person.
   */
  error: string | null;
  /**
   * What went wrong. Decide by this, never by `error`.
   */
  code?: ErrorCode | null;
  /**
   * The task's directory.
   */
  directory?: string;
  /**
   * The name under which the task is kept there.
   */
  session?: string | null;
  /**
   * Whether an earlier command had done all that was asked.
   */
  earlier?: boolean;
  /**
   * The commit on its branch, if it made one.
   */
  commit?: BranchCommit | null;
  /**
   * How many files it changed, or its Plan would.
   */
  files?: number | null;
  /**
   * How many lines it added and removed, if that is known.
   */
  lines?: Lines | null;
  /**
   * How the check command went on its last draft.
   */
  check?: CheckEnding | null;
  /**
   * The tokens of its planning, if the agent reports them.
   */
  usage?: Usage | null;
  /**
   * The end of what its failed command printed.
   */
  output?: string | null;
  /**
   * What else the person should know.
   */
  notes?: string[];
  /**
   * A command to look at the task or to take it back.
   */
  next?: string | null;
}
/**
 * Counts of lines.
 */
export interface Lines {
  added: number;
  removed: number;
}
/**
 * What the check says of one document.
 */
export interface CheckedDocument {
  /**
   * The document, as it was named.
   */
  file: string;
  /**
   * Every problem, the document's own first, in order.
   */
  diagnostics: Diagnostic[];
  /**
   * What the document will do when it runs.
   */
  actions: Action[];
}
/**
 * One run in a project's log.
 */
export interface LoggedRun {
  /**
   * The number by which it is undone, which is its report's `checkpoint`. Undos use up numbers too.
   */
  number: number;
  /**
   * When it began, in seconds since 1970.
   */
  time: number;
  /**
   * The first line of its Prompt, or else its document's name. Null if that is not known.
   */
  task: string | null;
  /**
   * How it ended.
   */
  status: RunStatus;
  /**
   * What it changed, as far as that is known.
   */
  changes: ChangedFile[];
  /**
   * Whether it has been undone, and not redone.
   */
  undone: boolean;
  /**
   * False if it was told to take no checkpoint, and so cannot be undone.
   */
  has_checkpoint: boolean;
  /**
   * The failed run that it fixes, and is undone together with.
   */
  fixes: number | null;
}
export interface PlanRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "plan";
  params: PlanParams;
}
/**
 * Has an agent write a Plan, or for `ask` an answer. Nothing is run.
 */
export interface PlanParams {
  /**
   * The project's directory.
   */
  cwd: string;
  /**
   * What the Plan should do, or the question.
   */
  prompt: string;
  /**
   * A known agent or model API, in place of the one that the settings choose.
   */
  agent?: string | null;
  /**
   * What the client takes for this job. The default is all but `turn`.
   */
  handles?: Handled[] | null;
  options?: PlanOptions;
}
/**
 * The options of `plan` and `ask`.
 */
export interface PlanOptions {
  /**
   * The model to ask the agent for.
   */
  model?: string | null;
  /**
   * The address of the model API.
   */
  base_url?: string | null;
  /**
   * How many tokens a model API may spend on one reply, with its reasoning. By default, as many as the model allows.
   */
  max_reply_tokens?: number | null;
  /**
   * The command line of any Agent Client Protocol agent.
   */
  agent_command?: string | null;
  /**
   * Text for the first prompt of every Plan, such as how the tests are run.
   */
  notes?: string | null;
  /**
   * False keeps `<Grep>` and the reads of git from information requests.
   */
  search?: boolean | null;
  /**
   * Let the agent see these files or directories, although they are hidden by default or lie outside the project.
   */
  read?: string[] | null;
  /**
   * False leaves the description of the project out of the first prompt.
   */
  briefing?: boolean | null;
  /**
   * The test command. It runs in a sandbox before the first turn, and then on the changes of each draft. An empty
   * one is none.
   */
  check?: string | null;
  /**
   * The limit for each run of the check command, in seconds. By default it is ten minutes.
   */
  check_timeout?: number | null;
  /**
   * Where to look for components, instead of in `components` and `.`.
   */
  include?: string[] | null;
  /**
   * Begin no further turn of a plan that has used this many tokens, in and out.
   */
  max_tokens?: number | null;
  /**
   * Approve the first draft that passes its check, and ask for no review.
   */
  yes?: boolean | null;
  /**
   * The answer to each `<Elicit>`, by its `as`.
   */
  answer?: {
    [k: string]: unknown;
  } | null;
  /**
   * Allow whatever the agent of a `<Prompt>` asks to do.
   */
  approve_all?: boolean | null;
  /**
   * Deny whatever it asks to do.
   */
  deny_all?: boolean | null;
  /**
   * Report each request, draft and check as an event.
   */
  verbose?: boolean | null;
  /**
   * Confine commands, and hold drafts to what the sandbox allows. Settings that ask for it always get it.
   * False leaves a Plan that nobody has read unconfined.
   */
  sandbox?: boolean | null;
  /**
   * Nobody reads the Plan before it runs, so confine it wherever the sandbox works.
   */
  unread?: boolean | null;
  /**
   * Let confined commands write in these directories too.
   */
  allow_write?: string[] | null;
  /**
   * Give confined commands the network, and allow `<Fetch>` and `<Prompt>`.
   */
  allow_net?: boolean | null;
  /**
   * Run in the sandbox on a throwaway view of the project, and give the real diff.
   */
  rehearse?: boolean | null;
  /**
   * Rehearse on a copy, even where an overlay works.
   */
  no_overlay?: boolean | null;
  /**
   * Plan and run in a new git worktree of the last commit, and commit the result on this new branch. The checkout
   * and its index are not changed.
   */
  branch?: string | null;
  /**
   * False takes no checkpoint, so that the run cannot be undone. Otherwise a run takes one, or stops.
   */
  checkpoint?: boolean | null;
  /**
   * Undo the run at once if it fails or is cancelled.
   */
  undo_on_failure?: boolean | null;
  /**
   * Go on although files have changed since the history or the approval.
   */
  force?: boolean | null;
  /**
   * Refuse a Plan that has no lock, or whose text is not the approved one.
   */
  locked?: boolean | null;
  /**
   * A new file, to which every record of the first step is written.
   */
  journal?: string | null;
  /**
   * A file whose records the first step replays, and then continues.
   */
  history?: string | null;
  /**
   * Run the history's last command again, if it was interrupted or failed.
   */
  retry_interrupted?: boolean | null;
  /**
   * Let secrets into the journal or history of a run. Planning is gated all the same.
   */
  no_secret_detection?: boolean | null;
  /**
   * The limit for each step, in seconds from when it leaves the queue.
   */
  timeout?: number | null;
  /**
   * The limit for each command, in seconds.
   */
  timeout_exec?: number | null;
  /**
   * The limit for each `<Fetch>`, in seconds.
   */
  timeout_fetch?: number | null;
  /**
   * A file of scripted replies, in place of an agent.
   */
  agent_script?: string | null;
  /**
   * Keep the task under this name. A session of that name for the same Prompt is continued, repeating no turn.
   */
  session?: string | null;
  /**
   * Start another round of the task that `session` names. With a blank Prompt, the round goes on from a
   * `<Replan />`, a failed run or a ninth request.
   */
  follow_up?: boolean | null;
  /**
   * Do the planning that `progress` finds to be next for this Prompt, and repeat no turn. If the task has a Plan that
   * is still to run, that is the result.
   */
  rest?: boolean | null;
}
export interface PlanResponse {
  jsonrpc: "2.0";
  id: Id;
  result: PlanResult;
}
/**
 * An approved Plan.
 */
export interface PlanResult {
  /**
   * Its exact source.
   */
  plan: string;
  /**
   * The text of its lock. Give it to `run` and `preview`, or save it beside the Plan with `.lock` added to the name.
   */
  lock: string | null;
  /**
   * Set if the round after a `<Replan />` found nothing left to do: the agent's words. The Plan is then only prose.
   */
  answer?: string | null;
  /**
   * The commit of the earlier runs, if that answer ended a task on a branch.
   */
  commit?: BranchCommit | null;
}
export interface AskRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "ask";
  params: PlanParams;
}
export interface AskResponse {
  jsonrpc: "2.0";
  id: Id;
  result: AskResult;
}
/**
 * The answer to a question.
 */
export interface AskResult {
  /**
   * In Markdown. Nobody has reviewed it.
   */
  answer: string;
}
export interface ProgressRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "progress";
  params: ProgressParams;
}
/**
 * Asks how far the task for a Prompt has come, if it was planned with the option `rest`.
 */
export interface ProgressParams {
  /**
   * The project's directory.
   */
  cwd: string;
  /**
   * What the task is to do.
   */
  prompt: string;
  options?: ProgressOptions;
}
/**
 * The options of `progress`.
 */
export interface ProgressOptions {
  /**
   * The branch that the task works on.
   */
  branch?: string | null;
}
export interface ProgressResponse {
  jsonrpc: "2.0";
  id: Id;
  result: Progress;
}
/**
 * How far the task for a Prompt has come in a directory.
 */
export interface Progress {
  /**
   * What is left to do.
   */
  stage: Stage;
  /**
   * The name under which the task is kept, or will be.
   */
  session: string;
  /**
   * The Plan that is to run, or that finished the task.
   */
  plan: string | null;
  /**
   * The session that keeps that Plan.
   */
  plan_session: string | null;
  /**
   * Whether that Plan is to be rehearsed before it runs.
   */
  rehearses: boolean;
  /**
   * Whether that Plan was approved by the option `yes`, so that nobody has read it.
   */
  is_unread: boolean;
  /**
   * The commit of a finished task on a branch, unless it changed nothing.
   */
  commit: BranchCommit | null;
}
export interface RunRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "run";
  params: RunParams;
}
/**
 * Checks and runs a document, which is trusted.
 */
export interface RunParams {
  /**
   * The project's directory.
   */
  cwd: string;
  /**
   * The document's text.
   */
  document: string;
  /**
   * A known agent or model API, in place of the one that the settings choose.
   */
  agent?: string | null;
  /**
   * What the client takes for this job. The default is all but `turn`.
   */
  handles?: Handled[] | null;
  options?: RunOptions;
}
/**
 * The options of `run`.
 */
export interface RunOptions {
  /**
   * The model to ask the agent for.
   */
  model?: string | null;
  /**
   * The address of the model API.
   */
  base_url?: string | null;
  /**
   * How many tokens a model API may spend on one reply, with its reasoning. By default, as many as the model allows.
   */
  max_reply_tokens?: number | null;
  /**
   * The command line of any Agent Client Protocol agent.
   */
  agent_command?: string | null;
  /**
   * Text for the first prompt of every Plan, such as how the tests are run.
   */
  notes?: string | null;
  /**
   * False keeps `<Grep>` and the reads of git from information requests.
   */
  search?: boolean | null;
  /**
   * Let the agent see these files or directories, although they are hidden by default or lie outside the project.
   */
  read?: string[] | null;
  /**
   * False leaves the description of the project out of the first prompt.
   */
  briefing?: boolean | null;
  /**
   * The test command. It runs in a sandbox before the first turn, and then on the changes of each draft. An empty
   * one is none.
   */
  check?: string | null;
  /**
   * The limit for each run of the check command, in seconds. By default it is ten minutes.
   */
  check_timeout?: number | null;
  /**
   * Where to look for components, instead of in `components` and `.`.
   */
  include?: string[] | null;
  /**
   * Begin no further turn of a plan that has used this many tokens, in and out.
   */
  max_tokens?: number | null;
  /**
   * Approve the first draft that passes its check, and ask for no review.
   */
  yes?: boolean | null;
  /**
   * The answer to each `<Elicit>`, by its `as`.
   */
  answer?: {
    [k: string]: unknown;
  } | null;
  /**
   * Allow whatever the agent of a `<Prompt>` asks to do.
   */
  approve_all?: boolean | null;
  /**
   * Deny whatever it asks to do.
   */
  deny_all?: boolean | null;
  /**
   * Report each request, draft and check as an event.
   */
  verbose?: boolean | null;
  /**
   * Confine commands, and hold drafts to what the sandbox allows. Settings that ask for it always get it.
   * False leaves a Plan that nobody has read unconfined.
   */
  sandbox?: boolean | null;
  /**
   * Nobody reads the Plan before it runs, so confine it wherever the sandbox works.
   */
  unread?: boolean | null;
  /**
   * Let confined commands write in these directories too.
   */
  allow_write?: string[] | null;
  /**
   * Give confined commands the network, and allow `<Fetch>` and `<Prompt>`.
   */
  allow_net?: boolean | null;
  /**
   * Run in the sandbox on a throwaway view of the project, and give the real diff.
   */
  rehearse?: boolean | null;
  /**
   * Rehearse on a copy, even where an overlay works.
   */
  no_overlay?: boolean | null;
  /**
   * Plan and run in a new git worktree of the last commit, and commit the result on this new branch. The checkout
   * and its index are not changed.
   */
  branch?: string | null;
  /**
   * False takes no checkpoint, so that the run cannot be undone. Otherwise a run takes one, or stops.
   */
  checkpoint?: boolean | null;
  /**
   * Undo the run at once if it fails or is cancelled.
   */
  undo_on_failure?: boolean | null;
  /**
   * Go on although files have changed since the history or the approval.
   */
  force?: boolean | null;
  /**
   * Refuse a Plan that has no lock, or whose text is not the approved one.
   */
  locked?: boolean | null;
  /**
   * A new file, to which every record of the first step is written.
   */
  journal?: string | null;
  /**
   * A file whose records the first step replays, and then continues.
   */
  history?: string | null;
  /**
   * Run the history's last command again, if it was interrupted or failed.
   */
  retry_interrupted?: boolean | null;
  /**
   * Let secrets into the journal or history of a run. Planning is gated all the same.
   */
  no_secret_detection?: boolean | null;
  /**
   * The limit for each step, in seconds from when it leaves the queue.
   */
  timeout?: number | null;
  /**
   * The limit for each command, in seconds.
   */
  timeout_exec?: number | null;
  /**
   * The limit for each `<Fetch>`, in seconds.
   */
  timeout_fetch?: number | null;
  /**
   * A file of scripted replies, in place of an agent.
   */
  agent_script?: string | null;
  /**
   * What diagnostics call the document. The default is `plan.md`.
   */
  name?: string | null;
  /**
   * The text of the Plan's lock, which holds the run to the change that was approved.
   */
  lock?: string | null;
  /**
   * The one section to run, as it is written after `#`.
   */
  target?: string | null;
  /**
   * The root props.
   */
  props?: {
    [k: string]: unknown;
  } | null;
  /**
   * The Prompt that the document was written for, which a failure's `fix_prompt` repeats.
   */
  task?: string | null;
  /**
   * The `checkpoint` of the failed run that this one fixes. One `undo` then takes back both.
   */
  fixes?: number | null;
  /**
   * The task that the Plan was written in, whose next round is then told what this run did.
   */
  session?: string | null;
}
export interface RunResponse {
  jsonrpc: "2.0";
  id: Id;
  result: RunResult;
}
/**
 * What a run that succeeded did.
 */
export interface RunResult {
  /**
   * What was done, in order. Steps that a history replayed are not among them.
   */
  steps: RunStep[];
  /**
   * In order of path. What commands changed is known only with a checkpoint.
   */
  changes: ChangedFile[];
  /**
   * Why the run failed, if it did.
   */
  failure: RunFailure | null;
  /**
   * The run's number in the log, if it took a checkpoint.
   */
  checkpoint: number | null;
  /**
   * Whether the changes were undone as soon as the run had failed.
   */
  undone: boolean;
  /**
   * What that undo could not take back, in words.
   */
  not_undone?: string[];
  /**
   * If the run ended at a `<Replan />`: the end of what it printed, for the next round, with secrets masked.
   */
  replan?: string | null;
  /**
   * The commit that a run on a branch has made. There is none if it changed nothing, or ended at a `<Replan />`.
   */
  commit?: BranchCommit | null;
  /**
   * The files that a run on a branch created and git ignores. They are removed with its worktree.
   */
  not_committed?: string[];
  /**
   * What the document returned, if it declares `returns`.
   */
  value: unknown;
  /**
   * The real diff, if the run was a rehearsal.
   */
  rehearsal: Rehearsal | null;
}
/**
 * What a rehearsal changed in its view of the project, failed or not. Each list is in order of path.
 */
export interface Rehearsal {
  /**
   * The real diff: each file as it is in the project, and as the run left it. A move is a deletion and a creation.
   */
  changes: FileChange[];
  /**
   * The other files that were changed, which are too large to be compared or cannot be read.
   */
  not_compared: ChangedFile[];
  /**
   * Where commands changed what git ignores, or `.git` itself. A directory's path ends in `/`.
   */
  ignored: string[];
  /**
   * Whether the view was an overlay, and not a copy.
   */
  used_overlay: boolean;
}
export interface CheckRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "check";
  params: SourceParams;
}
/**
 * A document to check. Nothing is run or changed.
 */
export interface SourceParams {
  /**
   * The project's directory.
   */
  cwd: string;
  /**
   * The document's text.
   */
  document: string;
  options?: SourceOptions;
}
/**
 * The options of `check`.
 */
export interface SourceOptions {
  /**
   * What diagnostics call the document. The default is `plan.md`.
   */
  name?: string | null;
  /**
   * Where to look for components, instead of in `components` and `.`.
   */
  include?: string[] | null;
}
export interface CheckResponse {
  jsonrpc: "2.0";
  id: Id;
  result: Report;
}
/**
 * What the check says of a document.
 */
export interface Report {
  /**
   * Every problem, the document's own first, in order.
   */
  diagnostics: Diagnostic[];
  /**
   * What the document will do when it runs.
   */
  actions: Action[];
}
export interface PreviewRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "preview";
  params: PreviewParams;
}
/**
 * A document to preview. Nothing is run or changed.
 */
export interface PreviewParams {
  /**
   * The project's directory.
   */
  cwd: string;
  /**
   * The document's text.
   */
  document: string;
  options?: PreviewOptions;
}
/**
 * The options of `preview`.
 */
export interface PreviewOptions {
  /**
   * What diagnostics call the document. The default is `plan.md`.
   */
  name?: string | null;
  /**
   * Where to look for components, instead of in `components` and `.`.
   */
  include?: string[] | null;
  /**
   * The text of the Plan's lock. Whatever would stop a run that is held to it is among the conflicts.
   */
  lock?: string | null;
  /**
   * Count it as a conflict if the Plan has no lock, or if its text is not the approved one.
   */
  locked?: boolean | null;
}
export interface PreviewResponse {
  jsonrpc: "2.0";
  id: Id;
  result: PreviewResult;
}
/**
 * What a document would do. With an error among its diagnostics or conflicts, it would not run.
 */
export interface PreviewResult {
  /**
   * Every problem, the document's own first, in order.
   */
  diagnostics: Diagnostic[];
  /**
   * What the document will do when it runs.
   */
  actions: Action[];
  /**
   * Each file before the run and after it, in the order in which they are first changed.
   */
  changes: FileChange[];
  /**
   * The elements whose effect `changes` does not hold, in document order.
   */
  unknown: UnknownChange[];
  /**
   * The changes that cannot be made. One is a warning if an earlier step may prepare its file, or if it may not run.
   *
   * A write that parts a file from its other hard links is here too, as a warning with the code `hard-link`.
   */
  conflicts: Diagnostic[];
  /**
   * The steps that add up to `changes`, in the order of the run.
   */
  steps?: FileStep[];
  /**
   * The changes as a unified diff, with paths from the top of the repository, as `git apply` takes it.
   */
  patch: string;
}
export interface EvaluateRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "evaluate";
  params: EvaluateParams;
}
/**
 * Evaluates text that nobody has reviewed. It can only read.
 */
export interface EvaluateParams {
  /**
   * The project's directory.
   */
  cwd: string;
  /**
   * The generated text.
   */
  text: string;
  options?: EvaluateOptions;
}
/**
 * The options of `evaluate`.
 */
export interface EvaluateOptions {
  /**
   * Let the text use `<Grep>` and read git. It may, unless the settings say otherwise.
   */
  search?: boolean | null;
  /**
   * The deadline, in seconds. The default is 10.
   */
  timeout?: number | null;
  /**
   * The bound on the encoded result. The default is 65,536.
   */
  max_bytes?: number | null;
}
export interface EvaluateResponse {
  jsonrpc: "2.0";
  id: Id;
  result: Evaluation;
}
export interface UndoRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "undo";
  params: UndoParams;
}
/**
 * Takes back the latest run that changed something and is not undone, or the run that is named.
 */
export interface UndoParams {
  /**
   * A directory of the project.
   */
  cwd: string;
  options?: UndoOptions;
}
/**
 * The options of `undo`.
 */
export interface UndoOptions {
  /**
   * The run to take back, as its report or the log gave it. Null is a run that took no checkpoint.
   */
  checkpoint?: number | null;
  /**
   * Take back the latest undo, as the method `redo` does.
   */
  redo?: boolean | null;
  /**
   * Go on although files have changed since the run, or the run was killed.
   */
  force?: boolean | null;
  /**
   * Only say what would be done.
   */
  dry_run?: boolean | null;
}
export interface UndoResponse {
  jsonrpc: "2.0";
  id: Id;
  result: UndoResult;
}
/**
 * What an undo or a redo did, or in a dry run would do.
 */
export interface UndoResult {
  /**
   * The number of the run. Of a failed run and its fixes, it is the last one's.
   */
  checkpoint: number;
  /**
   * Where git's `HEAD` moves to, in words, if it moves.
   */
  head: string | null;
  /**
   * What happens to each path.
   */
  changes: ChangedFile[];
  /**
   * What cannot be taken back, in words.
   */
  limits: string[];
}
export interface RedoRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "redo";
  params: RedoParams;
}
/**
 * Takes back the latest undo.
 */
export interface RedoParams {
  /**
   * A directory of the project.
   */
  cwd: string;
  options?: RedoOptions;
}
/**
 * The options of `redo`.
 */
export interface RedoOptions {
  /**
   * Go on although files have changed since the undo.
   */
  force?: boolean | null;
  /**
   * Only say what would be done.
   */
  dry_run?: boolean | null;
}
export interface RedoResponse {
  jsonrpc: "2.0";
  id: Id;
  result: UndoResult;
}
export interface LogRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "log";
  params: LogParams;
}
/**
 * Lists the project's runs.
 */
export interface LogParams {
  /**
   * A directory of the project.
   */
  cwd: string;
}
export interface LogResponse {
  jsonrpc: "2.0";
  id: Id;
  result: LogResult;
}
/**
 * A project's log.
 */
export interface LogResult {
  /**
   * Newest first.
   */
  runs: LoggedRun[];
}
export interface DoctorRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "doctor";
  params: DoctorParams;
}
/**
 * Asks what is installed, and what works.
 */
export interface DoctorParams {
  /**
   * The directory whose settings and sandbox are tried.
   */
  cwd: string;
}
export interface DoctorResponse {
  jsonrpc: "2.0";
  id: Id;
  result: Diagnosis;
}
/**
 * What is installed, and what works.
 */
export interface Diagnosis {
  version: string;
  findings: Finding[];
  agents: AgentStatus[];
  /**
   * Those that differ from their defaults.
   */
  settings: {
    [k: string]: unknown;
  };
}
export interface Finding {
  topic: string;
  state: Health;
  detail: string;
}
/**
 * Whether a known agent can be used on this machine.
 */
export interface AgentStatus {
  /**
   * What `named` takes.
   */
  name: string;
  /**
   * What was found.
   */
  state: AgentState;
  /**
   * What to do about it.
   */
  next_step: string;
}
export interface CancelRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "cancel";
  params: CancelParams;
}
/**
 * Starts a job's teardown. The job's own response says when that is over.
 */
export interface CancelParams {
  job: Id;
}
export interface CancelResponse {
  jsonrpc: "2.0";
  id: Id;
  result: null;
}
export interface ReviewRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "review";
  params: ReviewParams;
}
/**
 * Asks for the decision on a draft.
 */
export interface ReviewParams {
  job: Id;
  review: Review;
}
export interface ReviewResponse {
  jsonrpc: "2.0";
  id: Id;
  result: Decision;
}
/**
 * Allowed only for a draft with no error.
 */
export interface ApproveDecision {
  decision: "Approve";
}
/**
 * Has the agent write another draft. Allowed only while the review can revise.
 */
export interface RequestChangesDecision {
  decision: "Request changes";
  /**
   * What should change. It may not be blank.
   */
  feedback: string;
}
/**
 * Has this text checked and reviewed in place of the draft.
 */
export interface EditDecision {
  decision: "Edit";
  /**
   * The whole new text.
   */
  draft: string;
}
/**
 * Has the draft checked and reviewed without this part. If it cannot be left out, the same draft is reviewed
 * again, and `not_dropped` says why.
 */
export interface DropDecision {
  decision: "Drop";
  /**
   * The file or the hunk.
   */
  part: Part;
}
/**
 * What a draft does to one file, or one hunk of that.
 */
export interface Part {
  /**
   * The `path` of one of the preview's changes.
   */
  path: string;
  /**
   * For a hunk: any of its lines, with three of context, counted from 1 in the file as it is now.
   */
  line?: number | null;
}
/**
 * Ends planning with no Plan.
 */
export interface StopDecision {
  decision: "Stop";
}
export interface QuestionRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "question";
  params: QuestionParams;
}
/**
 * Asks for the answer to an `<Elicit>`.
 */
export interface QuestionParams {
  job: Id;
  question: Question;
}
/**
 * A question. Its text comes from documents and models, so pass it through `visible` before showing it.
 */
export interface Question {
  /**
   * What is asked. For a review it holds the draft.
   */
  message: string;
  /**
   * The JSON Schema (draft-07) that the answer must pass.
   */
  schema: unknown;
  /**
   * Present when the question is the review of a draft.
   */
  review: Review | null;
  /**
   * The `as` of its `<Elicit>`.
   */
  name: string | null;
}
export interface QuestionResponse {
  jsonrpc: "2.0";
  id: Id;
  result: unknown;
}
export interface PermissionRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "permission";
  params: PermissionParams;
}
/**
 * Asks whether the agent of a `<Prompt>` may do something other than read.
 */
export interface PermissionParams {
  job: Id;
  /**
   * The agent's description of it.
   */
  title: string;
}
export interface PermissionResponse {
  jsonrpc: "2.0";
  id: Id;
  result: boolean;
}
export interface TurnRequest {
  jsonrpc: "2.0";
  id: Id;
  method: "turn";
  params: TurnParams;
}
/**
 * Asks the client, as the agent, for its next reply.
 */
export interface TurnParams {
  job: Id;
  /**
   * The prompt follows the earlier turns of this conversation, which the client keeps until the job ends.
   */
  conversation: number;
  prompt: string;
  /**
   * Where the agent of a `<Prompt>` works. It is null for a Plan's writer, which must have no tools.
   */
  directory: string | null;
}
export interface TurnResponse {
  jsonrpc: "2.0";
  id: Id;
  result: TurnResult;
}
/**
 * The agent's whole reply.
 */
export interface TurnResult {
  text: string;
  /**
   * What the turn cost, if that is known.
   */
  usage?: Usage | null;
}
export interface EventNotification {
  jsonrpc: "2.0";
  method: "event";
  params: EventParams;
}
/**
 * Something happened in a job. This is a notification.
 */
export interface EventParams {
  job: Id;
  event: Event;
}
export interface CancelNotification {
  jsonrpc: "2.0";
  method: "cancel";
  params: CancelParams;
}
export interface ErrorResponse {
  jsonrpc: "2.0";
  id: Id | null;
  error: RpcError;
}
/**
 * Why a request has no result.
 */
export interface RpcError {
  /**
   * 1 for a job that failed. The codes of JSON-RPC itself mean that nothing was started.
   */
  code: number;
  /**
   * The cause and the next step.
   */
  message: string;
  /**
   * Present if the code is 1.
   */
  data?: JobFailure | null;
}
/**
 * Why a job failed. It has been torn down.
 */
export interface JobFailure {
  /**
   * What went wrong. Decide by this, never by the message.
   */
  code: ErrorCode;
  /**
   * The cause and the next step, for a person.
   */
  message: string;
  /**
   * The file, if the error has a place.
   */
  file: string | null;
  /**
   * Counted from 1.
   */
  line: number | null;
  /**
   * Every problem of a document or a draft. The first error among them gives the place.
   */
  diagnostics: Diagnostic[];
  /**
   * What a run did before it failed.
   */
  report: RunReport | null;
  /**
   * What a rehearsal changed in its view before it failed.
   */
  rehearsal: Rehearsal | null;
  /**
   * For a document that failed: the Prompt for a Plan that finishes its task.
   */
  fix_prompt: string | null;
  /**
   * For planning that failed after its approval: the Plan, of which this is the only copy.
   */
  approved?: PlanResult | null;
}
