"""JSON-RPC with one `xmd serve` process."""

import asyncio
import contextlib
import itertools
import json
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from ._agent import settled
from ._errors import HostClosedError, ProtocolError, TeardownError, exception_for

_MAX_MESSAGE_BYTES = 64 << 20
# Once a job has this many events waiting, no more is read, which slows the runs.
_MAX_WAITING = 256
# How long xmd has to see its input end. A signal at once would have it print that it was interrupted.
_SECONDS_TO_SIGNAL = 1

Json: TypeAlias = dict[str, Any]
Handlers: TypeAlias = Mapping[str, Callable[[Any], Any]]


class _Job:
    def __init__(self) -> None:
        # Messages from xmd, and what a handler raised.
        self.inbox: asyncio.Queue[Json | BaseException] = asyncio.Queue()
        self.has_room = asyncio.Event()
        self.is_followed = True
        self.ended = asyncio.Event()
        self.error: Exception | None = None

    def end(self, last: Json | Exception) -> None:
        self.error = last if isinstance(last, Exception) else None
        self.ended.set()
        self.inbox.put_nowait(last)


class Connection:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._stdin = process, process.stdin
        self._ids = itertools.count(1)
        self._jobs: dict[int, _Job] = {}
        self._is_closing = False
        self._reading = asyncio.create_task(self._read(process.stdout))

    async def call(self, method: str, params: Json, handlers: Handlers) -> Any:
        """Runs a job. However this ends, the job has been torn down by then."""
        if self._is_closing:
            raise HostClosedError("the host has ended. Open another")
        job_id = next(self._ids)
        self._send({"id": job_id, "method": method, "params": params})
        job = self._jobs[job_id] = _Job()
        answering: set[asyncio.Task[None]] = set()
        try:
            return await self._follow(job, handlers, answering)
        finally:
            for task in answering:
                task.cancel()
            await self._abandon(job_id, job)
            if answering:
                await asyncio.wait(answering)

    async def close(self) -> None:
        """Ends the input, at which xmd tears every job down and exits."""
        self._end_input()
        for job in self._jobs.values():
            job.has_room.set()
        await asyncio.shield(self._reading)

    async def _follow(self, job: _Job, handlers: Handlers, answering: set[asyncio.Task[None]]) -> Any:
        while True:
            message = await job.inbox.get()
            job.has_room.set()
            if isinstance(message, BaseException):
                raise message
            if "result" in message:
                return message["result"]
            handler = handlers[message["method"]]
            if "id" in message:
                # In a task of its own, since the job may end while its question is open.
                task = asyncio.create_task(self._answer(job, message, handler))
                task.add_done_callback(answering.discard)
                answering.add(task)
            else:
                await settled(handler(message["params"]))

    async def _answer(self, job: _Job, request: Json, handler: Callable[[Any], Any]) -> None:
        try:
            self._send({"id": request["id"], "result": await settled(handler(request["params"]))})
        except (Exception, asyncio.CancelledError) as error:
            job.inbox.put_nowait(error)

    async def _abandon(self, job_id: int, job: _Job) -> None:
        job.is_followed = False
        job.has_room.set()
        if job.ended.is_set():
            return
        self._send({"method": "cancel", "params": {"job": job_id}})
        await job.ended.wait()
        if isinstance(job.error, TeardownError):
            raise job.error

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
            self._jobs.clear()

    async def _deliver(self, message: Json) -> None:
        if "method" not in message:
            if ended := self._jobs.pop(message["id"], None):
                ended.end(exception_for(message["error"]) if "error" in message else message)
            return
        job = self._jobs[message["params"]["job"]]
        while job.is_followed and job.inbox.qsize() >= _MAX_WAITING and not self._is_closing:
            job.has_room.clear()
            await job.has_room.wait()
        if job.is_followed:
            job.inbox.put_nowait(message)
