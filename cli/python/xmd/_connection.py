"""JSON-RPC with one `xmd serve` process."""

import asyncio
import contextlib
import itertools
import json
import os
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeAlias

from ._agent import settled
from ._errors import HostClosedError, ProtocolError, TeardownError, XmdError, exception_for

_MAX_MESSAGE_BYTES = 64 << 20
# Once a job has this many events waiting, no more is read, which slows the runs.
_MAX_WAITING = 256
# How long xmd has to see its input end. A signal at once would have it print that it was interrupted.
_SECONDS_TO_SIGNAL = 1

Json: TypeAlias = dict[str, Any]
Handler: TypeAlias = Callable[[Any], Any]
Handlers: TypeAlias = Mapping[str, Handler]


class _Job:
    def __init__(self, job_id: int, handlers: Handlers) -> None:
        self.id, self.handlers = job_id, handlers
        # The calls from xmd, and None after the last.
        self.inbox: asyncio.Queue[Json | None] = asyncio.Queue()
        self.has_room = asyncio.Event()
        self.handling: set[asyncio.Task[None]] = set()
        # Set once the handlers are to be given no more.
        self.stopped = asyncio.Event()
        self.raised: BaseException | None = None
        # The result, or the XmdError.
        self.outcome: asyncio.Future[Any] = asyncio.Future()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(self._collect)
        self.handling.add(task)

    def stop(self, raised: BaseException | None = None) -> None:
        if self.stopped.is_set():
            return
        self.raised = raised
        self.stopped.set()
        self.has_room.set()
        for task in self.handling:
            task.cancel()

    def end(self, outcome: object) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)
            self.inbox.put_nowait(None)

    def _collect(self, task: asyncio.Task[None]) -> None:
        self.handling.discard(task)
        try:
            task.result()
        except BaseException as error:
            self.stop(error)


class Connection:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._stdin = process, process.stdin
        self._ids = itertools.count(1)
        self._jobs: dict[int, _Job] = {}
        self._is_closing = False
        self._reading = asyncio.create_task(self._read(process.stdout))

    async def call(self, method: str, params: Json, handlers: Handlers, on_end: Handler | None) -> Any:
        """Runs a job. Unless this is cancelled twice, the job has been torn down by the time it ends."""
        if self._is_closing:
            raise HostClosedError("the host has ended. Open another")
        job = _Job(next(self._ids), handlers)
        self._send({"id": job.id, "method": method, "params": params})
        self._jobs[job.id] = job
        job.start(self._follow(job))
        # In a task of its own, so that no cancellation keeps the outcome from `on_end`.
        finishing = asyncio.create_task(self._finish(job, on_end))
        try:
            await asyncio.wait([finishing])
        finally:
            job.stop()
            outcome = await asyncio.shield(finishing)
            # A failed teardown wins over every other ending.
            if isinstance(outcome, TeardownError):
                raise outcome
        if job.raised is not None:
            raise job.raised
        if isinstance(outcome, XmdError):
            raise outcome
        return outcome

    async def close(self) -> None:
        """Ends the input, at which xmd tears every job down and exits."""
        for job in self._jobs.values():
            job.stop()
        self._end_input()
        await asyncio.shield(self._reading)

    async def _follow(self, job: _Job) -> None:
        while not job.stopped.is_set() and (message := await job.inbox.get()):
            job.has_room.set()
            if "id" in message:
                # In a task of its own, since the job may end while its question is open.
                job.start(self._answer(job, message))
            else:
                await settled(job.handlers[message["method"]](message["params"]))
        job.stop()

    async def _answer(self, job: _Job, request: Json) -> None:
        answer = await settled(job.handlers[request["method"]](request["params"]))
        self._send({"id": request["id"], "result": answer})

    async def _finish(self, job: _Job, on_end: Handler | None) -> Any:
        await job.stopped.wait()
        if not job.outcome.done():
            self._send({"method": "cancel", "params": {"job": job.id}})
        await asyncio.wait([job.outcome, *job.handling])
        del self._jobs[job.id]
        if on_end:
            await settled(on_end(job.outcome.result()))
        return job.outcome.result()

    def _end_input(self) -> None:
        self._is_closing = True
        self._stdin.close()
        # A fork of this program holds the input open. xmd ends in the same good order at SIGTERM.
        asyncio.get_running_loop().call_later(_SECONDS_TO_SIGNAL, self._terminate)

    def _terminate(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.terminate()

    def _send(self, message: Json) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False, default=os.fspath, ensure_ascii=False)
        encoded = line.encode()
        if len(encoded) > _MAX_MESSAGE_BYTES:
            raise ProtocolError("the message is longer than 64 MiB, and was not sent. Send less at a time")
        if not self._stdin.is_closing():
            self._stdin.write(encoded + b"\n")

    async def _read(self, stdout: asyncio.StreamReader) -> None:
        try:
            # A line has no limit, and `readline` would need one that also set how much is read ahead.
            unfinished = bytearray()
            while chunk := await stdout.read(1 << 16):
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    await self._deliver(json.loads(unfinished + end))
                    unfinished.clear()
                unfinished += rest
        finally:
            self._end_input()
            await stdout.read()
            status = await self._process.wait()
            for job in self._jobs.values():
                job.end(HostClosedError(f"xmd ended with status {status} before the job did"))

    async def _deliver(self, message: Json) -> None:
        if "method" not in message:
            if ended := self._jobs.get(message["id"]):
                ended.end(exception_for(message["error"]) if "error" in message else message["result"])
            return
        job = self._jobs[message["params"]["job"]]
        while job.inbox.qsize() >= _MAX_WAITING and not job.stopped.is_set():
            job.has_room.clear()
            await job.has_room.wait()
        if not job.stopped.is_set():
            job.inbox.put_nowait(message)
