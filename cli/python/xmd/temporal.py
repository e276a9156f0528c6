"""One task in one repository as a Temporal workflow, for more repositories than one machine can test.

    async with xmd.Host() as host:
        await Worker(client, task_queue="xmd", workflows=[TaskWorkflow], activities=Activities(host).all()).run()

Temporal decides which step comes next and where it runs. What has been done is known to xmd, so any step can be tried
again: it repeats no turn, and makes no second commit. This module needs the extra `xmd[temporal]`.
"""

import asyncio
import contextlib
import difflib
import hashlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal, TypeVar, cast

from temporalio import activity, workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

with workflow.unsafe.imports_passed_through():
    from . import schema
    from ._agent import Agent
    from ._errors import JobError, ProtocolError
    from ._host import Host

__all__ = ["Activities", "Draft", "Outcome", "Task", "TaskWorkflow", "Verdict"]

# These may pass by themselves. A worker that has just been killed still holds its task for a moment, which is `busy`.
_RETRIED_CODES = frozenset({"busy", "cancelled", "queue_full", "agent_failed", "agent_silent"})
_RETRIES = RetryPolicy(maximum_interval=timedelta(minutes=1), maximum_attempts=10)
_MAX_PLANS = 25
# Temporal takes no payload over 2 MB.
_MAX_DIFF_CHARACTERS = 200_000

Given = TypeVar("Given")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Task:
    """What is to be done, and where."""

    prompt: str
    #: An absolute path, which must lead to the same repository on every worker.
    cwd: str
    #: The new branch that gets the commit.
    branch: str
    #: The options of `Host.plan` and `Host.run`, such as `check`, `rehearse` or `yes`.
    options: dict[str, Any] = field(default_factory=dict)
    #: How many Plans may fail their rehearsal or their run. After each but the last, the agent plans again.
    attempts: int = 1
    #: The limit for each try of each step.
    step_seconds: float = 3600
    #: How long a worker may be silent before its step goes to another.
    heartbeat_seconds: float = 30


@dataclass(frozen=True)
class Draft:
    """A draft that waits for its verdict."""

    #: Stands for all that the review has, so that a verdict counts only for what was seen.
    id: str
    source: str
    #: Its known changes to text files. A very long one is cut, and its last line says so.
    diff: str
    #: Its `actions`, `diagnostics` and `check`, as a `Review` has them, and the `unknown` changes of its preview.
    details: dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    """The answer to a `Draft`. One that the review does not allow leaves the draft waiting."""

    draft_id: str
    #: An `xmd.Decision`, such as `{"decision": "Approve"}`.
    decision: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """How a task ended, unless it failed."""

    status: Literal["committed", "unchanged", "stopped"]
    #: The id of the commit on the branch.
    commit: str | None = None


@dataclass(frozen=True)
class Standing:
    """How far a task has come."""

    stage: Literal["to_plan", "to_run", "done"]
    commit: str | None


@dataclass(frozen=True)
class Planning:
    task: Task
    verdict: Verdict | None


class _AwaitsVerdict(Exception):
    """Ends planning at a review. Its session keeps every turn, so no worker is held while a person reads."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft


class Activities:
    """The steps of a task, on a host that is open."""

    def __init__(self, host: Host, agent: Agent | str | None = None) -> None:
        """`agent` is a function or a known agent's name. Without it the settings choose."""
        self._host, self._agent = host, agent

    def all(self) -> list[Callable[..., Any]]:
        """What a `Worker` takes as its `activities`."""
        return [self.progress, self.plan, self.rehearse, self.run]

    @activity.defn(name="xmd.progress")
    async def progress(self, task: Task) -> Standing:
        async with _step():
            progress = await self._progress(task)
        return Standing(progress["stage"], progress["commit"]["id"] if progress["commit"] else None)

    @activity.defn(name="xmd.plan")
    async def plan(self, planning: Planning) -> Draft | None:
        """Plans up to the next review that has no verdict, and gives its draft. Gives None once the round is over."""
        async with _step():
            try:
                return await self._plan(planning.task, planning.verdict)
            except JobError as error:
                if error.code != "unanswered" or planning.verdict is None:
                    raise
                activity.logger.warning("the verdict is not allowed: %s", error)
                return await self._plan(planning.task, None)

    @activity.defn(name="xmd.rehearse")
    async def rehearse(self, task: Task) -> None:
        async with _step():
            await self._execute(task, task.options)

    @activity.defn(name="xmd.run")
    async def run(self, task: Task) -> None:
        options = dict(task.options)
        # What was rehearsed runs in the same sandbox.
        if options.pop("rehearse", False):
            options["sandbox"] = True
        async with _step():
            await self._execute(task, options)

    async def _progress(self, task: Task) -> schema.Progress:
        return await self._host.progress(task.prompt, cwd=task.cwd, branch=task.branch)

    async def _plan(self, task: Task, verdict: Verdict | None) -> Draft | None:
        # An earlier try may have done the step, and died before it could say so.
        if (await self._progress(task))["stage"] != "to_plan":
            return None
        unused = {verdict.draft_id: verdict.decision} if verdict else {}

        def review(shown: schema.Review) -> schema.Decision:
            draft = _draft_of(shown)
            if draft.id not in unused:
                raise _AwaitsVerdict(draft)
            return cast(schema.Decision, unused.pop(draft.id))

        options = cast(schema.PlanOptions, {**task.options, "branch": task.branch, "rest": True})
        try:
            await self._host.plan(task.prompt, cwd=task.cwd, agent=self._agent, review=review, **options)
        except _AwaitsVerdict as waiting:
            return waiting.draft
        return None

    async def _execute(self, task: Task, given: dict[str, Any]) -> None:
        progress = await self._progress(task)
        if progress["stage"] == "to_run" and progress["plan"] is not None:
            own = {"branch": task.branch, "session": progress["session"], "task": task.prompt}
            options = cast(schema.RunOptions, given | own)
            await self._host.run(progress["plan"], cwd=task.cwd, agent=self._agent, **options)


@workflow.defn(name="xmd.task")
class TaskWorkflow:
    """Plans, waits for the review, runs and commits. It fails with xmd's error code as the `type` of its cause."""

    def __init__(self) -> None:
        self._draft: Draft | None = None
        self._verdicts: dict[str, Verdict] = {}

    @workflow.run
    async def run(self, task: Task) -> Outcome:
        failures = 0
        standing = await _take(Activities.progress, task, task)
        for _ in range(_MAX_PLANS):
            if standing.stage == "to_plan" and not await self._plan(task):
                return Outcome("stopped")
            try:
                if task.options.get("rehearse"):
                    await _take(Activities.rehearse, task, task)
                await _take(Activities.run, task, task)
            except ActivityError as error:
                failures += 1
                can_be_fixed = isinstance(error.cause, ApplicationError) and error.cause.type == "document"
                if not can_be_fixed or failures >= task.attempts:
                    raise
            standing = await _take(Activities.progress, task, task)
            if standing.stage == "done":
                return Outcome("committed" if standing.commit else "unchanged", standing.commit)
        raise ApplicationError(f"{_MAX_PLANS} Plans have not finished the task", type="too_many_rounds")

    @workflow.query
    def draft(self) -> Draft | None:
        """The draft that waits for its verdict, if one does."""
        return self._draft if self._draft and self._draft.id not in self._verdicts else None

    @workflow.signal
    def review(self, verdict: Verdict) -> None:
        """Decides on a draft. Of two verdicts that wait for the same one, the first counts."""
        # In a replay a signal can come ahead of its draft, so it is kept whether or not that is known yet.
        self._verdicts.setdefault(verdict.draft_id, verdict)

    async def _plan(self, task: Task) -> bool:
        """Gives False if the review says Stop."""
        verdict = None
        while draft := await _take(Activities.plan, Planning(task, verdict), task):
            self._draft = draft
            await workflow.wait_condition(lambda: self.draft() is None)
            self._draft = None
            verdict = self._verdicts.pop(draft.id)
            if verdict.decision.get("decision") == "Stop":
                return False
        return True


async def _take(step: Callable[[Activities, Given], Awaitable[Result]], given: Given, task: Task) -> Result:
    return await workflow.execute_activity_method(
        step,
        given,
        start_to_close_timeout=timedelta(seconds=task.step_seconds),
        heartbeat_timeout=timedelta(seconds=task.heartbeat_seconds),
        retry_policy=_RETRIES,
    )


@contextlib.asynccontextmanager
async def _step() -> AsyncIterator[None]:
    """Shows that the worker is alive, which is also how a cancellation reaches it, and gives Temporal xmd's errors."""

    async def beat() -> None:
        pause = (activity.info().heartbeat_timeout or timedelta(seconds=30)).total_seconds() / 4
        while True:
            activity.heartbeat()
            await asyncio.sleep(pause)

    beating = asyncio.create_task(beat())
    try:
        yield
    except JobError as error:
        failure = error.report["failure"] if error.report else None
        is_final = error.code not in _RETRIED_CODES
        raise ApplicationError(error.message, failure, type=error.code, non_retryable=is_final) from None
    except ProtocolError as error:
        raise ApplicationError(str(error), type="usage", non_retryable=True) from None
    finally:
        beating.cancel()


def _draft_of(review: schema.Review) -> Draft:
    diff = "".join(map(_diff_of, review["preview"]["changes"]))
    if len(diff) > _MAX_DIFF_CHARACTERS:
        diff = diff[:_MAX_DIFF_CHARACTERS] + "\n[The rest of the diff is left out.]\n"
    details = {
        "actions": review["actions"],
        "diagnostics": review["diagnostics"],
        "check": review.get("check"),
        "unknown": [unknown | {"change": None} for unknown in review["preview"]["unknown"]],
    }
    whole = json.dumps(review, sort_keys=True).encode()
    return Draft(hashlib.sha256(whole).hexdigest(), review["draft"], diff, details)


def _diff_of(change: schema.FileChange) -> str:
    old_name = f"a/{change.get('moved_from') or change['path']}" if change["before"] else "/dev/null"
    new_name = f"b/{change['path']}" if change["after"] else "/dev/null"
    before, after = (version.get("text") if version else "" for version in (change["before"], change["after"]))
    if before is None or after is None:
        return f"Binary files {old_name} and {new_name} differ\n"
    hunks = list(difflib.unified_diff(before.splitlines(keepends=True), after.splitlines(keepends=True)))[2:]
    return f"--- {old_name}\n+++ {new_name}\n" + "".join(line.removesuffix("\n") + "\n" for line in hunks)
