# Generated from `xmd schema` by scripts/client-types. Do not edit.
# ruff: noqa: E501

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

ActionKind: TypeAlias = Literal[
    "write",
    "delete",
    "command",
    "fetch",
    "question",
    "prompt",
    "generated_write",
    "edit",
    "move",
    "replan",
]
"""The sorts of `Action`."""


AgentState: TypeAlias = Literal["installed", "not_installed", "configured", "no_key"]
"""What was found of an agent. Nothing is started to find out, so a login is not checked."""


class AgentStatus(TypedDict):
    """Whether a known agent can be used on this machine."""

    name: str
    """What `named` takes."""
    state: AgentState
    """What was found."""
    next_step: str
    """What to do about it."""


class AskResult(TypedDict):
    """The answer to a question."""

    answer: str
    """In Markdown. Nobody has reviewed it."""


BatchStatus: TypeAlias = Literal["done", "approved", "stopped", "failed"]
"""How a task of a batch ended."""


class BranchCommit(TypedDict):
    """The commit that a task has made on its branch."""

    branch: str
    """The branch, without `refs/heads/`."""
    id: str
    """The commit's whole id."""
    files: int
    """How many files it changes."""
    added: int
    """How many lines it adds."""
    removed: int
    """How many lines it removes."""


ChangeKind: TypeAlias = Literal["created", "modified", "deleted"]
"""What happened to a path."""


class ChangedFile(TypedDict):
    """A file, link or directory that a run changed, or that an undo will."""

    path: str
    """From the working directory. A directory's ends in `/`."""
    change: ChangeKind
    """What happened to it."""


CheckEnding: TypeAlias = Literal["passed", "failed", "timed_out", "too_much_output"]
"""How the check command ended."""


class CheckResult(TypedDict):
    """How the check command went. It displays as the end of a sentence about the command, such as "failed with status 1"."""

    command: str
    """The command, as the person wrote it."""
    ending: CheckEnding
    """How it ended."""
    status: int | None
    """Its exit status, if it exited by itself."""
    output: str
    """The start and the end of what it printed, with secrets masked. Pass it through `visible` before showing it."""
    steps_left_out: int
    """How many of the draft's steps the view did not include: its commands, and its changes that are not known."""


class ApproveDecision(TypedDict):
    """Allowed only for a draft with no error."""

    decision: Literal["Approve"]


class RequestChangesDecision(TypedDict):
    """Has the agent write another draft. Allowed only while the review can revise."""

    decision: Literal["Request changes"]
    feedback: str
    """What should change. It may not be blank."""


class EditDecision(TypedDict):
    """Has this text checked and reviewed in place of the draft."""

    decision: Literal["Edit"]
    draft: str
    """The whole new text."""


class StopDecision(TypedDict):
    """Ends planning with no Plan."""

    decision: Literal["Stop"]


HighlightItem: TypeAlias = int


class DoctorParams(TypedDict):
    """Asks what is installed, and what works."""

    cwd: str
    """The directory whose settings and sandbox are tried."""


ErrorCode: TypeAlias = Literal[
    "document",
    "usage",
    "settings",
    "stopped",
    "draft_problems",
    "check_failed",
    "too_many_requests",
    "too_many_rounds",
    "token_cap",
    "refused_malformed",
    "refused_unauthorized",
    "refused_read_failed",
    "refused_timeout",
    "refused_overflow",
    "refused_failed",
    "missing_profile",
    "agent_unavailable",
    "agent_not_logged_in",
    "agent_cut_off",
    "agent_context_overflow",
    "agent_used_tool",
    "agent_silent",
    "agent_failed",
    "unanswered",
    "provider",
    "history_stale",
    "history_corrupt",
    "history_interrupted",
    "history_lost_writes",
    "history_unusable",
    "store",
    "checkpoint",
    "sandbox",
    "check_command",
    "no_repository",
    "branch_exists",
    "branch",
    "secret",
    "cancelled",
    "queue_full",
    "timed_out",
    "teardown",
    "nothing_to_undo",
    "later_work",
    "undo_unfinished",
    "busy",
    "state",
    "failed",
    "unexpected",
]
"""What went wrong. A code keeps its name and its meaning in every later release, which may add others."""


class EvaluateOptions(TypedDict):
    """The options of `evaluate`."""

    search: NotRequired[bool | None]
    """Let the text use `<Grep>` and read git. It may, unless the settings say otherwise."""
    timeout: NotRequired[float | None]
    """The deadline, in seconds. The default is 10."""
    max_bytes: NotRequired[int | None]
    """The bound on the encoded result. The default is 65,536."""


class EvaluateParams(TypedDict):
    """Evaluates text that nobody has reviewed. It can only read."""

    cwd: str
    """The project's directory."""
    text: str
    """The generated text."""
    options: NotRequired[EvaluateOptions]


class OutputEvent(TypedDict):
    """The next piece of the rendered document."""

    type: Literal["output"]
    text: str


class StderrEvent(TypedDict):
    """The next piece of a command's standard error."""

    type: Literal["stderr"]
    text: str


class ReplayingEvent(TypedDict):
    """The history holds earlier work. The events that follow repeat it, but it is not done again."""

    type: Literal["replaying"]


class DraftEvent(TypedDict):
    """A draft. Only a verbose job reports it."""

    type: Literal["draft"]
    draft: str


class CheckpointingEvent(TypedDict):
    """The run is taking its checkpoint."""

    type: Literal["checkpointing"]


class NoticeEvent(TypedDict):
    """Something that the user should be told. The job goes on."""

    type: Literal["notice"]
    message: str


FileKind: TypeAlias = Literal["regular", "executable", "link"]
"""As much of a file's mode as git knows."""


class FileStep(TypedDict):
    """One element's known change to one file."""

    line: int
    """The line of the document that leads to it."""
    column: int
    """The column at which its element starts."""
    through: NotRequired[str | None]
    """The project's component in which it stands, if not in the document itself."""
    path: str
    """The file's own path after the step."""
    moved_from: NotRequired[str | None]
    """Its path before the step, if that moves it."""


class FileVersion(TypedDict):
    """What a file holds at one time."""

    kind: FileKind
    """Whether it is executable, or a link."""
    text: NotRequired[str]
    """The content, if it is UTF-8."""
    base64: NotRequired[str]
    """The content otherwise."""


Handled: TypeAlias = Literal["event", "review", "question", "permission", "turn"]
"""A method that xmd calls on the client. With `turn`, the client is the agent."""


Health: TypeAlias = Literal["ok", "broken"] | Literal["missing"]


Id: TypeAlias = int | str
"""Names a request. The id of a request that starts a job is that job's id."""


class QuestionLine(TypedDict):
    """An `<Elicit>` is about to be answered, with a value that passes `schema`. `name` is its `as`."""

    type: Literal["question"]
    message: str
    schema: Any
    name: str | None


class ChangedLine(TypedDict):
    """A run has ended, and changed these files. If it is `undone`, they have been put back."""

    type: Literal["changed"]
    files: list[ChangedFile]
    undone: bool


class Lines(TypedDict):
    """Counts of lines."""

    added: int
    removed: int


class LogParams(TypedDict):
    """Lists the project's runs."""

    cwd: str
    """A directory of the project."""


class Observation(TypedDict):
    """What one read found."""

    name: str
    """`File`, `Glob`, `Grep`, `Git.Diff`, `Git.Log`, `Git.Show` or `Syntax`."""
    value: Any
    """What `as` would bind."""


class Part(TypedDict):
    """What a draft does to one file, or one hunk of that."""

    path: str
    """The `path` of one of the preview's changes."""
    line: NotRequired[int | None]
    """For a hunk: any of its lines, with three of context, counted from 1 in the file as it is now."""


class PermissionParams(TypedDict):
    """Asks whether the agent of a `<Prompt>` may do something other than read."""

    job: Id
    title: str
    """The agent's description of it."""


PhaseName: TypeAlias = Literal[
    "drafting",
    "request",
    "checking",
    "repairing",
    "reviewing",
    "explaining",
    "testing_project",
    "testing_draft",
]
"""A stage of planning."""


class PlanOptions(TypedDict):
    """The options of `plan` and `ask`."""

    model: NotRequired[str | None]
    """The model to ask the agent for."""
    base_url: NotRequired[str | None]
    """The address of the model API."""
    max_reply_tokens: NotRequired[int | None]
    """How many tokens a model API may spend on one reply, with its reasoning. By default, as many as the model allows."""
    agent_command: NotRequired[str | None]
    """The command line of any Agent Client Protocol agent."""
    notes: NotRequired[str | None]
    """Text for the first prompt of every Plan, such as how the tests are run."""
    search: NotRequired[bool | None]
    """False keeps `<Grep>` and the reads of git from information requests."""
    read: NotRequired[list[str] | None]
    """Let the agent see these files or directories, although they are hidden by default or lie outside the project."""
    briefing: NotRequired[bool | None]
    """False leaves the description of the project out of the first prompt."""
    check: NotRequired[str | None]
    """
    The test command. It runs in a sandbox before the first turn, and then on the changes of each draft. An empty
    one is none.
    """
    check_timeout: NotRequired[float | None]
    """The limit for each run of the check command, in seconds. By default it is ten minutes."""
    include: NotRequired[list[str] | None]
    """Where to look for components, instead of in `components` and `.`."""
    max_tokens: NotRequired[int | None]
    """Begin no further turn of a plan that has used this many tokens, in and out."""
    yes: NotRequired[bool | None]
    """Approve the first draft that passes its check, and ask for no review."""
    answer: NotRequired[dict[str, Any] | None]
    """The answer to each `<Elicit>`, by its `as`."""
    approve_all: NotRequired[bool | None]
    """Allow whatever the agent of a `<Prompt>` asks to do."""
    deny_all: NotRequired[bool | None]
    """Deny whatever it asks to do."""
    verbose: NotRequired[bool | None]
    """Report each request, draft and check as an event."""
    sandbox: NotRequired[bool | None]
    """
    Confine commands, and hold drafts to what the sandbox allows. Settings that ask for it always get it.
    False leaves a Plan that nobody has read unconfined.
    """
    unread: NotRequired[bool | None]
    """Nobody reads the Plan before it runs, so confine it wherever the sandbox works."""
    allow_write: NotRequired[list[str] | None]
    """Let confined commands write in these directories too."""
    allow_net: NotRequired[bool | None]
    """Give confined commands the network, and allow `<Fetch>` and `<Prompt>`."""
    rehearse: NotRequired[bool | None]
    """Run in the sandbox on a throwaway view of the project, and give the real diff."""
    no_overlay: NotRequired[bool | None]
    """Rehearse on a copy, even where an overlay works."""
    branch: NotRequired[str | None]
    """
    Plan and run in a new git worktree of the last commit, and commit the result on this new branch. The checkout
    and its index are not changed.
    """
    checkpoint: NotRequired[bool | None]
    """False takes no checkpoint, so that the run cannot be undone. Otherwise a run takes one, or stops."""
    undo_on_failure: NotRequired[bool | None]
    """Undo the run at once if it fails or is cancelled."""
    force: NotRequired[bool | None]
    """Go on although files have changed since the history or the approval."""
    locked: NotRequired[bool | None]
    """Refuse a Plan that has no lock, or whose text is not the approved one."""
    journal: NotRequired[str | None]
    """A new file, to which every record of the first step is written."""
    history: NotRequired[str | None]
    """A file whose records the first step replays, and then continues."""
    retry_interrupted: NotRequired[bool | None]
    """Run the history's last command again, if it was interrupted or failed."""
    no_secret_detection: NotRequired[bool | None]
    """Let secrets into the journal or history of a run. Planning is gated all the same."""
    timeout: NotRequired[float | None]
    """The limit for each step, in seconds from when it leaves the queue."""
    timeout_exec: NotRequired[float | None]
    """The limit for each command, in seconds."""
    timeout_fetch: NotRequired[float | None]
    """The limit for each `<Fetch>`, in seconds."""
    agent_script: NotRequired[str | None]
    """A file of scripted replies, in place of an agent."""
    session: NotRequired[str | None]
    """Keep the task under this name. A session of that name for the same Prompt is continued, repeating no turn."""
    follow_up: NotRequired[bool | None]
    """
    Start another round of the task that `session` names. With a blank Prompt, the round goes on from a
    `<Replan />`, a failed run or a ninth request.
    """
    rest: NotRequired[bool | None]
    """
    Do the planning that `progress` finds to be next for this Prompt, and repeat no turn. If the task has a Plan that
    is still to run, that is the result.
    """


class PlanParams(TypedDict):
    """Has an agent write a Plan, or for `ask` an answer. Nothing is run."""

    cwd: str
    """The project's directory."""
    prompt: str
    """What the Plan should do, or the question."""
    agent: NotRequired[str | None]
    """A known agent or model API, in place of the one that the settings choose."""
    handles: NotRequired[list[Handled] | None]
    """What the client takes for this job. The default is all but `turn`."""
    options: NotRequired[PlanOptions]


class PlanResult(TypedDict):
    """An approved Plan."""

    plan: str
    """Its exact source."""
    lock: str | None
    """The text of its lock. Give it to `run` and `preview`, or save it beside the Plan with `.lock` added to the name."""
    answer: NotRequired[str | None]
    """Set if the round after a `<Replan />` found nothing left to do: the agent's words. The Plan is then only prose."""
    commit: NotRequired[BranchCommit | None]
    """The commit of the earlier runs, if that answer ended a task on a branch."""


class PreviewOptions(TypedDict):
    """The options of `preview`."""

    name: NotRequired[str | None]
    """What diagnostics call the document. The default is `plan.md`."""
    include: NotRequired[list[str] | None]
    """Where to look for components, instead of in `components` and `.`."""
    lock: NotRequired[str | None]
    """The text of the Plan's lock. Whatever would stop a run that is held to it is among the conflicts."""
    locked: NotRequired[bool | None]
    """Count it as a conflict if the Plan has no lock, or if its text is not the approved one."""


class PreviewParams(TypedDict):
    """A document to preview. Nothing is run or changed."""

    cwd: str
    """The project's directory."""
    document: str
    """The document's text."""
    options: NotRequired[PreviewOptions]


class ProgressOptions(TypedDict):
    """The options of `progress`."""

    branch: NotRequired[str | None]
    """The branch that the task works on."""


class ProgressParams(TypedDict):
    """Asks how far the task for a Prompt has come, if it was planned with the option `rest`."""

    cwd: str
    """The project's directory."""
    prompt: str
    """What the task is to do."""
    options: NotRequired[ProgressOptions]


class RedoOptions(TypedDict):
    """The options of `redo`."""

    force: NotRequired[bool | None]
    """Go on although files have changed since the undo."""
    dry_run: NotRequired[bool | None]
    """Only say what would be done."""


class RedoParams(TypedDict):
    """Takes back the latest undo."""

    cwd: str
    """A directory of the project."""
    options: NotRequired[RedoOptions]


RefusalKind: TypeAlias = Literal[
    "malformed", "unauthorized", "read_failed", "timeout", "overflow", "failed"
]
"""The kinds of `Refusal`."""


class RunFailure(TypedDict):
    """Why and where a run failed."""

    message: str
    """The cause."""
    file: str | None
    """The document or component, if the failure has a place."""
    line: int | None
    """Counted from 1."""
    column: int | None
    """In characters, counted from 1."""
    output: str | None
    """The end of the last command's output, both streams together, if that command did not succeed."""


class RunOptions(TypedDict):
    """The options of `run`."""

    model: NotRequired[str | None]
    """The model to ask the agent for."""
    base_url: NotRequired[str | None]
    """The address of the model API."""
    max_reply_tokens: NotRequired[int | None]
    """How many tokens a model API may spend on one reply, with its reasoning. By default, as many as the model allows."""
    agent_command: NotRequired[str | None]
    """The command line of any Agent Client Protocol agent."""
    notes: NotRequired[str | None]
    """Text for the first prompt of every Plan, such as how the tests are run."""
    search: NotRequired[bool | None]
    """False keeps `<Grep>` and the reads of git from information requests."""
    read: NotRequired[list[str] | None]
    """Let the agent see these files or directories, although they are hidden by default or lie outside the project."""
    briefing: NotRequired[bool | None]
    """False leaves the description of the project out of the first prompt."""
    check: NotRequired[str | None]
    """
    The test command. It runs in a sandbox before the first turn, and then on the changes of each draft. An empty
    one is none.
    """
    check_timeout: NotRequired[float | None]
    """The limit for each run of the check command, in seconds. By default it is ten minutes."""
    include: NotRequired[list[str] | None]
    """Where to look for components, instead of in `components` and `.`."""
    max_tokens: NotRequired[int | None]
    """Begin no further turn of a plan that has used this many tokens, in and out."""
    yes: NotRequired[bool | None]
    """Approve the first draft that passes its check, and ask for no review."""
    answer: NotRequired[dict[str, Any] | None]
    """The answer to each `<Elicit>`, by its `as`."""
    approve_all: NotRequired[bool | None]
    """Allow whatever the agent of a `<Prompt>` asks to do."""
    deny_all: NotRequired[bool | None]
    """Deny whatever it asks to do."""
    verbose: NotRequired[bool | None]
    """Report each request, draft and check as an event."""
    sandbox: NotRequired[bool | None]
    """
    Confine commands, and hold drafts to what the sandbox allows. Settings that ask for it always get it.
    False leaves a Plan that nobody has read unconfined.
    """
    unread: NotRequired[bool | None]
    """Nobody reads the Plan before it runs, so confine it wherever the sandbox works."""
    allow_write: NotRequired[list[str] | None]
    """Let confined commands write in these directories too."""
    allow_net: NotRequired[bool | None]
    """Give confined commands the network, and allow `<Fetch>` and `<Prompt>`."""
    rehearse: NotRequired[bool | None]
    """Run in the sandbox on a throwaway view of the project, and give the real diff."""
    no_overlay: NotRequired[bool | None]
    """Rehearse on a copy, even where an overlay works."""
    branch: NotRequired[str | None]
    """
    Plan and run in a new git worktree of the last commit, and commit the result on this new branch. The checkout
    and its index are not changed.
    """
    checkpoint: NotRequired[bool | None]
    """False takes no checkpoint, so that the run cannot be undone. Otherwise a run takes one, or stops."""
    undo_on_failure: NotRequired[bool | None]
    """Undo the run at once if it fails or is cancelled."""
    force: NotRequired[bool | None]
    """Go on although files have changed since the history or the approval."""
    locked: NotRequired[bool | None]
    """Refuse a Plan that has no lock, or whose text is not the approved one."""
    journal: NotRequired[str | None]
    """A new file, to which every record of the first step is written."""
    history: NotRequired[str | None]
    """A file whose records the first step replays, and then continues."""
    retry_interrupted: NotRequired[bool | None]
    """Run the history's last command again, if it was interrupted or failed."""
    no_secret_detection: NotRequired[bool | None]
    """Let secrets into the journal or history of a run. Planning is gated all the same."""
    timeout: NotRequired[float | None]
    """The limit for each step, in seconds from when it leaves the queue."""
    timeout_exec: NotRequired[float | None]
    """The limit for each command, in seconds."""
    timeout_fetch: NotRequired[float | None]
    """The limit for each `<Fetch>`, in seconds."""
    agent_script: NotRequired[str | None]
    """A file of scripted replies, in place of an agent."""
    name: NotRequired[str | None]
    """What diagnostics call the document. The default is `plan.md`."""
    lock: NotRequired[str | None]
    """The text of the Plan's lock, which holds the run to the change that was approved."""
    target: NotRequired[str | None]
    """The one section to run, as it is written after `#`."""
    props: NotRequired[dict[str, Any] | None]
    """The root props."""
    task: NotRequired[str | None]
    """The Prompt that the document was written for, which a failure's `fix_prompt` repeats."""
    fixes: NotRequired[int | None]
    """The `checkpoint` of the failed run that this one fixes. One `undo` then takes back both."""
    session: NotRequired[str | None]
    """The task that the Plan was written in, whose next round is then told what this run did."""


class RunParams(TypedDict):
    """Checks and runs a document, which is trusted."""

    cwd: str
    """The project's directory."""
    document: str
    """The document's text."""
    agent: NotRequired[str | None]
    """A known agent or model API, in place of the one that the settings choose."""
    handles: NotRequired[list[Handled] | None]
    """What the client takes for this job. The default is all but `turn`."""
    options: NotRequired[RunOptions]


RunStatus: TypeAlias = Literal["succeeded", "failed", "running", "killed", "damaged"]
"""How a run ended."""


Severity: TypeAlias = Literal["error", "warning"]
"""How much a `Diagnostic` matters."""


class SourceOptions(TypedDict):
    """The options of `check`."""

    name: NotRequired[str | None]
    """What diagnostics call the document. The default is `plan.md`."""
    include: NotRequired[list[str] | None]
    """Where to look for components, instead of in `components` and `.`."""


class SourceParams(TypedDict):
    """A document to check. Nothing is run or changed."""

    cwd: str
    """The project's directory."""
    document: str
    """The document's text."""
    options: NotRequired[SourceOptions]


Stage: TypeAlias = Literal["to_plan", "to_run", "done"]
"""What is left to do of a task."""


StepKind: TypeAlias = Literal[
    "write", "move", "delete", "command", "daemon", "fetch", "prompt"
]
"""The sorts of `RunStep`."""


class TurnParams(TypedDict):
    """Asks the client, as the agent, for its next reply."""

    job: Id
    conversation: int
    """The prompt follows the earlier turns of this conversation, which the client keeps until the job ends."""
    prompt: str
    directory: str | None
    """Where the agent of a `<Prompt>` works. It is null for a Plan's writer, which must have no tools."""


Uncertainty: TypeAlias = Literal[
    "computed_path",
    "computed_text",
    "conditional",
    "repeated",
    "generated",
    "after_unknown",
    "not_compared",
    "conflict",
    "too_many_steps",
    "other_ignore_rules",
]
"""Why a change is not known. It displays as the end of a sentence about the element."""


class UndoOptions(TypedDict):
    """The options of `undo`."""

    checkpoint: NotRequired[int | None]
    """The run to take back, as its report or the log gave it. Null is a run that took no checkpoint."""
    redo: NotRequired[bool | None]
    """Take back the latest undo, as the method `redo` does."""
    force: NotRequired[bool | None]
    """Go on although files have changed since the run, or the run was killed."""
    dry_run: NotRequired[bool | None]
    """Only say what would be done."""


class UndoParams(TypedDict):
    """Takes back the latest run that changed something and is not undone, or the run that is named."""

    cwd: str
    """A directory of the project."""
    options: NotRequired[UndoOptions]


class UndoResult(TypedDict):
    """What an undo or a redo did, or in a dry run would do."""

    checkpoint: int
    """The number of the run. Of a failed run and its fixes, it is the last one's."""
    head: str | None
    """Where git's `HEAD` moves to, in words, if it moves."""
    changes: list[ChangedFile]
    """What happens to each path."""
    limits: list[str]
    """What cannot be taken back, in words."""


class Usage(TypedDict):
    """Tokens used."""

    input_tokens: int
    """Tokens read by the model, cached ones included."""
    output_tokens: int
    """Tokens written by the model."""


class Action(TypedDict):
    """One thing that a document does to the world outside it."""

    kind: ActionKind
    """What sort of thing."""
    subject: str
    """The path, URL, command or message as it is written. It may span lines."""
    computed: bool
    """Whether some of the subject is known only at run time."""
    line: int
    """The line of the document that leads to it."""
    through: str | None
    """The project's component in which it stands, if not in the document itself."""
    notes: NotRequired[list[str]]
    """What else a reviewer should know, in words, such as that it is repeated."""


class BatchRow(TypedDict):
    """The line that `--batch` and `--each` print for a task when it ends."""

    id: Any
    """The `id` or the number of its line, or its directory as `--each` was given it."""
    status: BatchStatus
    plan: str | None
    """The last Plan that was approved."""
    lock: NotRequired[str | None]
    """The text of that Plan's lock."""
    requests: int
    """The information requests of all its rounds."""
    error: str | None
    """The cause and the next step, for a person."""
    code: NotRequired[ErrorCode | None]
    """What went wrong. Decide by this, never by `error`."""
    directory: NotRequired[str]
    """The task's directory."""
    session: NotRequired[str | None]
    """The name under which the task is kept there."""
    earlier: NotRequired[bool]
    """Whether an earlier command had done all that was asked."""
    commit: NotRequired[BranchCommit | None]
    """The commit on its branch, if it made one."""
    files: NotRequired[int | None]
    """How many files it changed, or its Plan would."""
    lines: NotRequired[Lines | None]
    """How many lines it added and removed, if that is known."""
    check: NotRequired[CheckEnding | None]
    """How the check command went on its last draft."""
    usage: NotRequired[Usage | None]
    """The tokens of its planning, if the agent reports them."""
    output: NotRequired[str | None]
    """The end of what its failed command printed."""
    notes: NotRequired[list[str]]
    """What else the person should know."""
    next: NotRequired[str | None]
    """A command to look at the task or to take it back."""


class CancelParams(TypedDict):
    """Starts a job's teardown. The job's own response says when that is over."""

    job: Id


class DropDecision(TypedDict):
    """
    Has the draft checked and reviewed without this part. If it cannot be left out, the same draft is reviewed
    again, and `not_dropped` says why.
    """

    decision: Literal["Drop"]
    part: Part
    """The file or the hunk."""


Decision: TypeAlias = (
    ApproveDecision
    | RequestChangesDecision
    | EditDecision
    | DropDecision
    | StopDecision
)
"""What a reviewer decides. It converts into an `Answer`."""


class Diagnostic(TypedDict):
    """One problem that the check or a run found."""

    severity: Severity
    """Whether it stops a run."""
    code: str
    """A stable name for the kind of problem, such as `unknown-component`."""
    message: str
    """What is wrong."""
    file: str
    """The document, as it was named."""
    line: int
    """Counted from 1."""
    column: int
    """In characters, counted from 1."""
    source: str
    """The source line. A very long one is cut to the part around the column, and `…` marks each cut."""
    highlight: tuple[HighlightItem, HighlightItem]
    """Where the problem starts and ends in `source`, in bytes."""
    hint: NotRequired[str | None]
    """What to do about it."""


class ErrorReport(TypedDict):
    """An error as data. It is also what a `Failure` serialises to."""

    code: ErrorCode
    """What went wrong. Decide by this, never by the message."""
    message: str
    """The cause and the next step, for a person."""
    file: str | None
    """The file, if the error has a place."""
    line: int | None
    """Counted from 1."""
    diagnostics: list[Diagnostic]
    """Every problem of a document or a draft. The first error among them gives the place."""


class Evaluation(TypedDict):
    """What generated text found and rendered. Its compact JSON is what an agent receives and what a bound counts."""

    observations: list[Observation]
    """One for each read, in order, captured or not."""
    output: str
    """The rendered text."""


class WarningEvent(TypedDict):
    """The check found something that does not stop the run."""

    type: Literal["warning"]
    diagnostic: Diagnostic


class PhaseEvent(TypedDict):
    """Planning is about to do this. `count` starts at 1, and `text` says both in words."""

    type: Literal["phase"]
    phase: PhaseName
    count: int
    text: str


class CheckedEvent(TypedDict):
    """What the check of the last draft found. Only a verbose job reports it."""

    type: Literal["checked"]
    diagnostics: list[Diagnostic]


class TurnEvent(TypedDict):
    """An agent finished a turn, or a history replayed one."""

    type: Literal["turn"]
    usage: Usage | None
    replayed: bool


class TestEvent(TypedDict):
    """A `<Test>` ended."""

    type: Literal["test"]
    name: str
    failure: Diagnostic | None


class FileChange(TypedDict):
    """One file before and after."""

    path: str
    """The file's own path in the workspace, with no link on the way to it."""
    moved_from: NotRequired[str | None]
    """Where `before` was, if the file is renamed."""
    before: FileVersion | None
    """`None` for a new file."""
    after: FileVersion | None
    """`None` for a file that is removed."""


class Finding(TypedDict):
    topic: str
    state: Health
    detail: str


class RehearsedLine(TypedDict):
    """A rehearsal has ended, and left the project untouched."""

    type: Literal["rehearsed"]
    passed: bool
    changes: list[FileChange]
    """The real diff: each file as it is in the project, and as the run left it. A move is a deletion and a creation."""
    not_compared: list[ChangedFile]
    """The other files that were changed, which are too large to be compared or cannot be read."""
    ignored: list[str]
    """Where commands changed what git ignores, or `.git` itself. A directory's path ends in `/`."""
    used_overlay: bool
    """Whether the view was an overlay, and not a copy."""


class LoggedRun(TypedDict):
    """One run in a project's log."""

    number: int
    """The number by which it is undone, which is its report's `checkpoint`. Undos use up numbers too."""
    time: int
    """When it began, in seconds since 1970."""
    task: str | None
    """The first line of its Prompt, or else its document's name. Null if that is not known."""
    status: RunStatus
    """How it ended."""
    changes: list[ChangedFile]
    """What it changed, as far as that is known."""
    undone: bool
    """Whether it has been undone, and not redone."""
    has_checkpoint: bool
    """False if it was told to take no checkpoint, and so cannot be undone."""
    fixes: int | None
    """The failed run that it fixes, and is undone together with."""


class Progress(TypedDict):
    """How far the task for a Prompt has come in a directory."""

    stage: Stage
    """What is left to do."""
    session: str
    """The name under which the task is kept, or will be."""
    plan: str | None
    """The Plan that is to run, or that finished the task."""
    plan_session: str | None
    """The session that keeps that Plan."""
    rehearses: bool
    """Whether that Plan is to be rehearsed before it runs."""
    is_unread: bool
    """Whether that Plan was approved by the option `yes`, so that nobody has read it."""
    commit: BranchCommit | None
    """The commit of a finished task on a branch, unless it changed nothing."""


class Refusal(TypedDict):
    """
    Work that was declined or could not be done, after which an agent or a document may go on.

    The message says what to do instead. It may quote the request, but never file content, a partial result or an
    absolute host path, and a refused read never quotes the operating system.
    """

    kind: RefusalKind
    """What went wrong. Decide by this, never by the message."""
    message: str
    """The cause and the next step, for a person or a model."""


class Rehearsal(TypedDict):
    """What a rehearsal changed in its view of the project, failed or not. Each list is in order of path."""

    changes: list[FileChange]
    """The real diff: each file as it is in the project, and as the run left it. A move is a deletion and a creation."""
    not_compared: list[ChangedFile]
    """The other files that were changed, which are too large to be compared or cannot be read."""
    ignored: list[str]
    """Where commands changed what git ignores, or `.git` itself. A directory's path ends in `/`."""
    used_overlay: bool
    """Whether the view was an overlay, and not a copy."""


class Report(TypedDict):
    """What the check says of a document."""

    diagnostics: list[Diagnostic]
    """Every problem, the document's own first, in order."""
    actions: list[Action]
    """What the document will do when it runs."""


class Revision(TypedDict):
    """What a reviewer who has seen the last draft has yet to see."""

    changes: list[FileChange]
    """Each file that comes out differently: `before` is what the last draft made of it, and `after` what this one does."""
    added: list[Action]
    """The actions that the last draft did not have, leaving out those that a diff settles."""
    removed: list[Action]
    """Likewise those that only the last draft had."""


class RunStep(TypedDict):
    """One thing that a run did to the world."""

    id: int
    """Counts the steps of a run from 1."""
    line: int
    """The line of the document that leads to it, as in its action."""
    kind: StepKind
    """What sort of thing."""
    subject: str
    """The path, command, URL or prompt. Pass it through `visible` before showing it."""
    status: NotRequired[int | None]
    """A command's exit status, if it came to one."""
    seconds: NotRequired[float | None]
    """How long a command ran."""
    finished: bool
    """Whether it was carried out to its end, whatever a command's status."""


class TurnResult(TypedDict):
    """The agent's whole reply."""

    text: str
    usage: NotRequired[Usage | None]
    """What the turn cost, if that is known."""


class UnknownChange(TypedDict):
    """An element that changes files in a way that is known only when it runs."""

    line: int
    """The line of the document that leads to it."""
    through: str | None
    """The project's component in which it stands, if not in the document itself."""
    path: str | None
    """Its path, unless that is computed."""
    reason: Uncertainty
    """Why it is not known."""
    change: FileChange | None
    """What it would do if it ran once, where that can be said."""


class CheckedDocument(TypedDict):
    """What the check says of one document."""

    file: str
    """The document, as it was named."""
    diagnostics: list[Diagnostic]
    """Every problem, the document's own first, in order."""
    actions: list[Action]
    """What the document will do when it runs."""


class Diagnosis(TypedDict):
    """What is installed, and what works."""

    version: str
    findings: list[Finding]
    agents: list[AgentStatus]
    settings: dict[str, Any]
    """Those that differ from their defaults."""


class RequestEvent(TypedDict):
    """An information request, with its result or its refusal. Only a verbose job reports it."""

    type: Literal["request"]
    request: str
    result: Evaluation | None
    refusal: Refusal | None


class StepStartedEvent(TypedDict):
    """The run is about to do this."""

    type: Literal["step_started"]
    step: RunStep


class StepEndedEvent(TypedDict):
    """That step has ended."""

    type: Literal["step_ended"]
    step: RunStep


Event: TypeAlias = (
    OutputEvent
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
    | NoticeEvent
)
"""Something that happened in a job. A later release may add types and members."""


class EventParams(TypedDict):
    """Something happened in a job. This is a notification."""

    job: Id
    event: Event


class LogResult(TypedDict):
    """A project's log."""

    runs: list[LoggedRun]
    """Newest first."""


class Preview(TypedDict):
    """Every element that changes a file is in `changes` or in `unknown`. Commands are among a report's actions."""

    changes: list[FileChange]
    """Each file before the run and after it, in the order in which they are first changed."""
    unknown: list[UnknownChange]
    """The elements whose effect `changes` does not hold, in document order."""
    conflicts: list[Diagnostic]
    """
    The changes that cannot be made. One is a warning if an earlier step may prepare its file, or if it may not run.

    A write that parts a file from its other hard links is here too, as a warning with the code `hard-link`.
    """
    steps: NotRequired[list[FileStep]]
    """The steps that add up to `changes`, in the order of the run."""


class PreviewResult(TypedDict):
    """What a document would do. With an error among its diagnostics or conflicts, it would not run."""

    diagnostics: list[Diagnostic]
    """Every problem, the document's own first, in order."""
    actions: list[Action]
    """What the document will do when it runs."""
    changes: list[FileChange]
    """Each file before the run and after it, in the order in which they are first changed."""
    unknown: list[UnknownChange]
    """The elements whose effect `changes` does not hold, in document order."""
    conflicts: list[Diagnostic]
    """
    The changes that cannot be made. One is a warning if an earlier step may prepare its file, or if it may not run.

    A write that parts a file from its other hard links is here too, as a warning with the code `hard-link`.
    """
    steps: NotRequired[list[FileStep]]
    """The steps that add up to `changes`, in the order of the run."""
    patch: str
    """The changes as a unified diff, with paths from the top of the repository, as `git apply` takes it."""


class Review(TypedDict):
    """A draft under review. Its answer is a `Decision`."""

    draft: str
    """The exact source."""
    number: int
    """Which draft this is, counted from 1."""
    previous: str | None
    """The text that the last review of this Plan showed."""
    revision: NotRequired[Revision | None]
    """How its effect differs from that of `previous`, unless one of them has errors."""
    not_dropped: NotRequired[str | None]
    """Why the part that the last answer named was not dropped. The draft is then the same as before."""
    diagnostics: list[Diagnostic]
    """What the check found. Any error rules out approval."""
    actions: list[Action]
    """What the draft will do when it runs, in document order."""
    preview: Preview
    """What it will do to each file. Its conflicts are among the diagnostics too."""
    can_revise: bool
    """False for the last draft that the budget allows."""
    check: NotRequired[CheckResult | None]
    """How the check command went on the draft's known changes, if there is one."""


class ReviewParams(TypedDict):
    """Asks for the decision on a draft."""

    job: Id
    review: Review


class RunReport(TypedDict):
    """What a run did, failed or not. Lines of its text that hold a secret are blanked."""

    steps: list[RunStep]
    """What was done, in order. Steps that a history replayed are not among them."""
    changes: list[ChangedFile]
    """In order of path. What commands changed is known only with a checkpoint."""
    failure: RunFailure | None
    """Why the run failed, if it did."""
    checkpoint: int | None
    """The run's number in the log, if it took a checkpoint."""
    undone: bool
    """Whether the changes were undone as soon as the run had failed."""
    not_undone: NotRequired[list[str]]
    """What that undo could not take back, in words."""
    replan: NotRequired[str | None]
    """If the run ended at a `<Replan />`: the end of what it printed, for the next round, with secrets masked."""
    commit: NotRequired[BranchCommit | None]
    """The commit that a run on a branch has made. There is none if it changed nothing, or ended at a `<Replan />`."""
    not_committed: NotRequired[list[str]]
    """The files that a run on a branch created and git ignores. They are removed with its worktree."""


class RunResult(TypedDict):
    """What a run that succeeded did."""

    steps: list[RunStep]
    """What was done, in order. Steps that a history replayed are not among them."""
    changes: list[ChangedFile]
    """In order of path. What commands changed is known only with a checkpoint."""
    failure: RunFailure | None
    """Why the run failed, if it did."""
    checkpoint: int | None
    """The run's number in the log, if it took a checkpoint."""
    undone: bool
    """Whether the changes were undone as soon as the run had failed."""
    not_undone: NotRequired[list[str]]
    """What that undo could not take back, in words."""
    replan: NotRequired[str | None]
    """If the run ended at a `<Replan />`: the end of what it printed, for the next round, with secrets masked."""
    commit: NotRequired[BranchCommit | None]
    """The commit that a run on a branch has made. There is none if it changed nothing, or ended at a `<Replan />`."""
    not_committed: NotRequired[list[str]]
    """The files that a run on a branch created and git ignores. They are removed with its worktree."""
    value: Any
    """What the document returned, if it declares `returns`."""
    rehearsal: Rehearsal | None
    """The real diff, if the run was a rehearsal."""


class JobFailure(TypedDict):
    """Why a job failed. It has been torn down."""

    code: ErrorCode
    """What went wrong. Decide by this, never by the message."""
    message: str
    """The cause and the next step, for a person."""
    file: str | None
    """The file, if the error has a place."""
    line: int | None
    """Counted from 1."""
    diagnostics: list[Diagnostic]
    """Every problem of a document or a draft. The first error among them gives the place."""
    report: RunReport | None
    """What a run did before it failed."""
    rehearsal: Rehearsal | None
    """What a rehearsal changed in its view before it failed."""
    fix_prompt: str | None
    """For a document that failed: the Prompt for a Plan that finishes its task."""
    approved: NotRequired[PlanResult | None]
    """For planning that failed after its approval: the Plan, of which this is the only copy."""


class ReviewLine(TypedDict):
    """A draft is about to be decided on. `schema` has the decisions that are allowed."""

    type: Literal["review"]
    review: Review
    schema: Any


class FinishedLine(TypedDict):
    """The last line. `status` is the exit status, and `error` is null only if that is 0."""

    type: Literal["finished"]
    status: int
    error: ErrorReport | None
    plan: str | None
    """The last Plan that was approved."""
    lock: NotRequired[str | None]
    """The text of its lock."""
    answer: NotRequired[str | None]
    """The agent's answer, if the last round ended in one."""
    value: Any
    """What the document returned, if it declares `returns`."""
    report: RunReport | None
    """What the last run did."""


Line: TypeAlias = QuestionLine | ReviewLine | ChangedLine | RehearsedLine | FinishedLine
"""A line that `xmd plan` and `xmd run` print beside the events."""


class Question(TypedDict):
    """A question. Its text comes from documents and models, so pass it through `visible` before showing it."""

    message: str
    """What is asked. For a review it holds the draft."""
    schema: Any
    """The JSON Schema (draft-07) that the answer must pass."""
    review: Review | None
    """Present when the question is the review of a draft."""
    name: str | None
    """The `as` of its `<Elicit>`."""


class QuestionParams(TypedDict):
    """Asks for the answer to an `<Elicit>`."""

    job: Id
    question: Question


class RpcError(TypedDict):
    """Why a request has no result."""

    code: int
    """1 for a job that failed. The codes of JSON-RPC itself mean that nothing was started."""
    message: str
    """The cause and the next step."""
    data: NotRequired[JobFailure | None]
    """Present if the code is 1."""
