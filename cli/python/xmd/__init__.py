"""Plan with a coding agent that has no tools, review the Plan, then run it.

    async with xmd.Host() as host:
        plan = await host.plan("Bump the version", cwd=repo, review=my_review)
        report = await host.run(plan, cwd=repo, undo_on_failure=True)

`xmd.schema` has the types of all that goes in and comes out.
"""

from . import schema
from ._agent import Agent, Message, Turn
from ._errors import (
    AgentError,
    BranchError,
    DocumentError,
    HistoryError,
    HostClosedError,
    JobError,
    NoPlanError,
    ProtocolError,
    RefusedError,
    SecretError,
    TeardownError,
    TimedOutError,
    UndoError,
    UsageError,
    XmdError,
)
from ._host import Host
from .schema import Decision, Event, Question, Review

__all__ = [
    "Agent",
    "AgentError",
    "BranchError",
    "Decision",
    "DocumentError",
    "Event",
    "HistoryError",
    "Host",
    "HostClosedError",
    "JobError",
    "Message",
    "NoPlanError",
    "ProtocolError",
    "Question",
    "RefusedError",
    "Review",
    "SecretError",
    "TeardownError",
    "TimedOutError",
    "Turn",
    "UndoError",
    "UsageError",
    "XmdError",
    "schema",
]
