"""The host: one xmd process, and a method for each sort of job."""

import asyncio
import importlib.metadata
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeAlias, Unpack, cast

from . import schema
from ._agent import Agent, Conversations, MaybeAwaitable, T
from ._connection import Connection
from ._errors import HostClosedError, XmdError

StrPath: TypeAlias = str | os.PathLike[str]
Reviewer: TypeAlias = Callable[[schema.Review], MaybeAwaitable[schema.Decision]]
Answerer: TypeAlias = Callable[[schema.Question], MaybeAwaitable[Any]]
Permitter: TypeAlias = Callable[[str], MaybeAwaitable[bool]]
Listener: TypeAlias = Callable[[schema.Event], MaybeAwaitable[object]]
EndListener: TypeAlias = Callable[[T | XmdError], MaybeAwaitable[object]]


class Host:
    """Runs any number of jobs at once in one xmd process. Use it with `async with`.

    Cancelling a call cancels its job and awaits the teardown. So does an exception in a callback, which the call
    then raises. The job may have done its work by then, so `on_end` is always given its result or its error.
    Leaving the block cancels every job, whose call then ends as the job did.

    A callback may be async. `on_event` is only told, and cannot veto a step. Far behind, it holds every job up, so it
    must not await the host.
    """

    def __init__(
        self,
        *,
        jobs: int | None = None,
        max_queued: int | None = None,
        max_total_tokens: int | None = None,
        binary: StrPath | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """The first three cap the jobs that run, the jobs that wait, and the tokens of all planning together.

        `binary` replaces the xmd of this package, and `env` its environment.
        """
        caps = {"jobs": jobs, "max-queued": max_queued, "max-total-tokens": max_total_tokens}
        self._flags = [f"--{name}={cap}" for name, cap in caps.items() if cap is not None]
        self._binary, self._env = binary, env
        self._connection: Connection | None = None

    async def __aenter__(self) -> Self:
        process = await asyncio.create_subprocess_exec(
            self._binary or _packaged_binary(),
            "serve",
            *self._flags,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=self._env,
            # Ctrl-C is this program's to handle. If it dies, xmd sees its input end.
            start_new_session=True,
        )
        self._connection = Connection(process)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._connection:
            await self._connection.close()

    async def plan(
        self,
        prompt: str,
        *,
        cwd: StrPath,
        review: Reviewer | None = None,
        agent: Agent | str | None = None,
        on_event: Listener | None = None,
        on_end: EndListener[schema.PlanResult] | None = None,
        **options: Unpack[schema.PlanOptions],
    ) -> str:
        """Has an agent write a Plan, and gives its source once it is approved. Nothing is run.

        `agent` is a function or a known agent's name. Without it the settings choose.
        """
        planning = self.plan_with_lock(
            prompt, cwd=cwd, review=review, agent=agent, on_event=on_event, on_end=on_end, **options
        )
        return (await planning)["plan"]

    async def plan_with_lock(
        self,
        prompt: str,
        *,
        cwd: StrPath,
        review: Reviewer | None = None,
        agent: Agent | str | None = None,
        on_event: Listener | None = None,
        on_end: EndListener[schema.PlanResult] | None = None,
        **options: Unpack[schema.PlanOptions],
    ) -> schema.PlanResult:
        """As `plan`, and gives the `lock` too, which holds a run in any other checkout to the approved change."""
        params = {"prompt": prompt, "options": options}
        result = await self._call("plan", cwd, params, agent, on_end, review=review, event=on_event)
        return cast(schema.PlanResult, result)

    async def ask(
        self,
        question: str,
        *,
        cwd: StrPath,
        agent: Agent | str | None = None,
        on_event: Listener | None = None,
        **options: Unpack[schema.PlanOptions],
    ) -> str:
        """Has an agent read the project and answer a question, in Markdown. Nothing is changed or run."""
        result = await self._call("ask", cwd, {"prompt": question, "options": options}, agent, event=on_event)
        return cast(schema.AskResult, result)["answer"]

    async def progress(
        self, prompt: str, *, cwd: StrPath, **options: Unpack[schema.ProgressOptions]
    ) -> schema.Progress:
        """Says how far the task for a Prompt has come, if it is planned with the option `rest`."""
        return cast(schema.Progress, await self._call("progress", cwd, {"prompt": prompt, "options": options}))

    async def run(
        self,
        document: str,
        *,
        cwd: StrPath,
        ask: Answerer | None = None,
        permit: Permitter | None = None,
        review: Reviewer | None = None,
        agent: Agent | str | None = None,
        on_event: Listener | None = None,
        on_end: EndListener[schema.RunResult] | None = None,
        **options: Unpack[schema.RunOptions],
    ) -> schema.RunResult:
        """Runs a document's text, which is trusted. Its output comes as events.

        `ask` answers each `<Elicit>`, and `permit` decides what the agent of a `<Prompt>` may do beyond reading.
        """
        params = {"document": document, "options": options}
        callbacks = {"question": ask, "permission": permit, "review": review, "event": on_event}
        return cast(schema.RunResult, await self._call("run", cwd, params, agent, on_end, **callbacks))

    async def check(self, document: str, *, cwd: StrPath, **options: Unpack[schema.SourceOptions]) -> schema.Report:
        """Gives a document's problems and actions."""
        return cast(schema.Report, await self._call("check", cwd, {"document": document, "options": options}))

    async def preview(
        self, document: str, *, cwd: StrPath, **options: Unpack[schema.PreviewOptions]
    ) -> schema.PreviewResult:
        """Gives what a document would do to the files as they are now."""
        return cast(schema.PreviewResult, await self._call("preview", cwd, {"document": document, "options": options}))

    async def evaluate(
        self, text: str, *, cwd: StrPath, **options: Unpack[schema.EvaluateOptions]
    ) -> schema.Evaluation:
        """Evaluates text that nobody has reviewed. It can only read."""
        return cast(schema.Evaluation, await self._call("evaluate", cwd, {"text": text, "options": options}))

    async def undo(
        self,
        *,
        cwd: StrPath,
        on_end: EndListener[schema.UndoResult] | None = None,
        **options: Unpack[schema.UndoOptions],
    ) -> schema.UndoResult:
        """Takes back the latest run that changed something, or the one that `checkpoint` names."""
        return cast(schema.UndoResult, await self._call("undo", cwd, {"options": options}, on_end=on_end))

    async def redo(
        self,
        *,
        cwd: StrPath,
        on_end: EndListener[schema.UndoResult] | None = None,
        **options: Unpack[schema.RedoOptions],
    ) -> schema.UndoResult:
        """Takes back the latest undo."""
        return cast(schema.UndoResult, await self._call("redo", cwd, {"options": options}, on_end=on_end))

    async def log(self, *, cwd: StrPath) -> list[schema.LoggedRun]:
        """Lists the project's runs, newest first."""
        return cast(schema.LogResult, await self._call("log", cwd, {}))["runs"]

    async def doctor(self, *, cwd: StrPath) -> schema.Diagnosis:
        """Says what is installed, and what works."""
        return cast(schema.Diagnosis, await self._call("doctor", cwd, {}))

    async def _call(
        self,
        method: str,
        cwd: StrPath,
        params: dict[str, Any],
        agent: Agent | str | None = None,
        on_end: EndListener[Any] | None = None,
        **callbacks: Callable[[Any], Any] | None,
    ) -> object:
        if self._connection is None:
            raise HostClosedError("the host is not open. Use it with `async with`")
        handlers = {name: _handler(name, callback) for name, callback in callbacks.items() if callback}
        if isinstance(agent, str):
            params["agent"] = agent
        elif agent:
            handlers["turn"] = Conversations(agent).turn
        if callbacks:
            params["handles"] = list(handlers)
        return await self._connection.call(method, {"cwd": os.path.abspath(cwd), **params}, handlers, on_end)


def _handler(method: str, callback: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A callback takes the one param that is not the job's id."""
    name = "title" if method == "permission" else method
    return lambda params: callback(params[name])


def _packaged_binary() -> Path:
    # `pip install --target` puts it here, but records a path outside the target, where another xmd may be.
    beside = Path(__file__).parent.parent / "bin" / "xmd"
    if beside.is_file():
        return beside
    try:
        files = importlib.metadata.files("xmd") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    for file in files:
        if file.parts[-2:] == ("bin", "xmd"):
            return Path(file.locate())
    raise HostClosedError("this install of xmd holds no binary. Install the wheel, or pass `binary`")
