"""What a call can raise."""

from .schema import ErrorCode, JobFailure, RpcError


class XmdError(Exception):
    """The base of all that this package raises."""


class HostClosedError(XmdError):
    """The host is not open, or its process has ended."""


class ProtocolError(XmdError):
    """The request was refused before anything started, as for an unknown option."""


class JobError(XmdError):
    """A job failed, and has been torn down. Decide by the class or by `code`, never by the message."""

    def __init__(self, failure: JobFailure) -> None:
        super().__init__(failure)
        self.code: ErrorCode = failure["code"]
        self.message = failure["message"]
        self.file = failure["file"]
        self.line = failure["line"]
        self.diagnostics = failure["diagnostics"]
        #: What a run did before it failed.
        self.report = failure["report"]
        #: What a rehearsal changed in its view before it failed.
        self.rehearsal = failure["rehearsal"]
        #: For a document that failed: the Prompt for a Plan that finishes its task.
        self.fix_prompt = failure["fix_prompt"]
        #: For planning that failed after its approval: the Plan and its lock.
        self.approved = failure.get("approved")

    def __str__(self) -> str:
        return self.message


class DocumentError(JobError):
    """The document failed its check, or stopped at an error as it ran."""


class UsageError(JobError):
    """The job cannot be run as given, or its settings cannot be used."""


class NoPlanError(JobError):
    """Planning ended in good order, but with no approved Plan."""


class RefusedError(JobError):
    """Generated text was refused. The message tells its author what to do instead."""


class AgentError(JobError):
    """The agent gave no reply."""


class HistoryError(JobError):
    """The history cannot be replayed or continued."""


class SecretError(JobError):
    """The secret gate found a credential, which was neither recorded, shown nor sent."""


class TimedOutError(JobError):
    """The job's time limit passed."""


class UndoError(JobError):
    """The run was not undone, or not wholly."""


class BranchError(JobError):
    """The task cannot work on its branch, or its commit could not be made. The checkout is as it was."""


class TeardownError(JobError):
    """Cleanup failed, so something of the job may still be running."""


# A class has each code that starts with one of its words.
_CLASSES: dict[tuple[str, ...], type[JobError]] = {
    ("document",): DocumentError,
    ("usage", "settings"): UsageError,
    ("stopped", "draft_problems", "check_failed", "too_many_requests", "too_many_rounds", "token_cap"): NoPlanError,
    ("refused_",): RefusedError,
    ("agent_",): AgentError,
    ("history_",): HistoryError,
    ("secret",): SecretError,
    ("timed_out",): TimedOutError,
    ("nothing_to_undo", "later_work", "undo_"): UndoError,
    ("no_repository", "branch"): BranchError,
    ("teardown",): TeardownError,
}


def exception_for(error: RpcError) -> XmdError:
    failure = error.get("data")
    if failure is None:
        return ProtocolError(error["message"])
    return next((kind for codes, kind in _CLASSES.items() if failure["code"].startswith(codes)), JobError)(failure)
