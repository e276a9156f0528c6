"""Tests `xmd.temporal` against a real server, whose address is in TEMPORAL_ADDRESS. `.ci/run temporal` starts one.

XMD_BINARY names another xmd than the package's. With the argument `worker`, this is one of the tests' workers.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import unittest
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import xmd
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.exceptions import ActivityError, ApplicationError
from temporalio.worker import Replayer, Worker
from xmd.temporal import Activities, Draft, Outcome, Task, TaskWorkflow, Verdict

PATIENCE = 180
REQUEST = '<File path="tide.txt" as="tide" />'
# A worker that has STALLS never gets past the repository that is named after a step.
PLAN = """# Raise the tide

<File.Edit path="tide.txt" old="at-ebb" new="NEW" />

```sh exec
test ! -e reef
if [ -n "$STALLS" ] && [ -e mid-run ]; then touch "$HOME/stalled-in-run"; sleep 600; fi
```
"""
Handle = WorkflowHandle[TaskWorkflow, Outcome]


async def agent(turn: xmd.Turn) -> str:
    """Reads a file and then drafts. It notes each turn that it finishes."""
    said = "\n".join(message["content"] for message in turn.messages)
    name = said.partition("Raise the tide in <")[2].partition(">")[0]
    if "Make it a flood" in said:
        kind, reply = "revision", PLAN.replace("NEW", "flood")
    elif "A run of it failed" in said:
        kind, reply = "fix", '# Clear the reef\n\n<File.Delete path="reef" />\n'
    elif "at-ebb" in said:
        kind, reply = "draft", PLAN.replace("NEW", "high")
    else:
        kind, reply = "request", REQUEST
    if os.environ.get("STALLS") and (name, kind) == ("mid-turn", "draft"):
        (Path.home() / "stalled-in-turn").touch()
        await asyncio.Future()
    with (Path.home() / "turns").open("a") as turns:
        turns.write(f"{name} {kind}\n")
    return reply


async def work(queue: str) -> None:
    client = await Client.connect(os.environ["TEMPORAL_ADDRESS"])
    async with xmd.Host(binary=os.environ.get("XMD_BINARY")) as host:
        await Worker(client, task_queue=queue, workflows=[TaskWorkflow], activities=Activities(host, agent).all()).run()


class WorkflowTest(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        asyncio.get_running_loop().set_debug(False)
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))).resolve()
        (self.home / ".gitconfig").write_text("[user]\nname = Tern\nemail = tern@example.invalid\n")
        kept = ("PATH", "PYTHONPATH", "TEMPORAL_ADDRESS", "XMD_BINARY")
        self.env = {name: os.environ[name] for name in kept if name in os.environ} | {"HOME": str(self.home)}
        self.queue = str(uuid.uuid4())
        self.client = await Client.connect(os.environ["TEMPORAL_ADDRESS"])

    def start_worker(self, stalls: str = "") -> "subprocess.Popen[bytes]":
        worker = subprocess.Popen([sys.executable, __file__, "worker", self.queue], env=self.env | {"STALLS": stalls})
        self.addCleanup(worker.wait)
        self.addCleanup(worker.kill)
        return worker

    def git(self, name: str, *arguments: str) -> str:
        return subprocess.check_output(["git", "-C", self.home / name, *arguments], env=self.env, text=True)

    def turns(self) -> list[str]:
        return sorted((self.home / "turns").read_text().splitlines())

    def create(self, name: str) -> None:
        """The repository has a file of its own name, by which a Plan knows where it runs."""
        directory = self.home / name
        directory.mkdir()
        (directory / "tide.txt").write_text("at-ebb\n")
        (directory / name).touch()
        for command in ("init -q -b main", "add .", "commit -qm Begin"):
            self.git(name, *command.split())

    async def start(self, name: str, attempts: int = 1, **options: Any) -> Handle:
        directory = self.home / name
        if not directory.exists():
            self.create(name)
        task = Task(f"Raise the tide in <{name}>", str(directory), "tide", options, attempts, heartbeat_seconds=5)
        return await self.client.start_workflow(TaskWorkflow.run, task, id=str(uuid.uuid4()), task_queue=self.queue)

    async def draft(self, handle: Handle) -> Draft:
        async with asyncio.timeout(PATIENCE):
            while not (draft := await handle.query(TaskWorkflow.draft)):
                await asyncio.sleep(0.1)
        return draft

    async def decide(self, handle: Handle, decision: str, **more: Any) -> Draft:
        draft = await self.draft(handle)
        await handle.signal(TaskWorkflow.review, Verdict(draft.id, {"decision": decision, **more}))
        return draft

    async def until(self, holds: Callable[[], bool]) -> None:
        async with asyncio.timeout(PATIENCE):
            while not holds():
                await asyncio.sleep(0.1)

    async def outcome(self, handle: Handle) -> Outcome:
        return await asyncio.wait_for(handle.result(), PATIENCE)

    async def test_a_worker_that_is_killed_repeats_no_turn_and_no_commit(self) -> None:
        first = self.start_worker(stalls="yes")
        handles = {name: await self.start(name) for name in ("finished", "mid-review", "mid-run", "mid-turn")}
        for name in "finished", "mid-run":
            await self.decide(handles[name], "Approve")
        await self.outcome(handles["finished"])
        await self.draft(handles["mid-review"])
        await self.until(lambda: all((self.home / f"stalled-in-{step}").exists() for step in ("run", "turn")))

        self.start_worker()
        first.kill()
        for name in "mid-review", "mid-turn":
            await self.decide(handles[name], "Approve")

        for name, handle in handles.items():
            outcome = await self.outcome(handle)
            self.assertEqual(self.git(name, "rev-list", "main..tide"), f"{outcome.commit}\n")
            self.assertEqual(self.git(name, "show", "tide:tide.txt"), "high\n")
            self.assertEqual(self.git(name, "status", "--porcelain"), "")
            self.assertEqual(len(self.git(name, "worktree", "list").splitlines()), 1)
            await Replayer(workflows=[TaskWorkflow]).replay_workflow(await handle.fetch_history())
        # Another workflow for a finished task finds its commit.
        self.assertEqual(await self.outcome(await self.start("mid-run")), await self.outcome(handles["mid-run"]))
        self.assertEqual(self.turns(), [f"{name} {kind}" for name in handles for kind in ("draft", "request")])

    async def test_a_review_asks_for_changes_or_stops(self) -> None:
        self.start_worker()
        revised, stopped = await self.start("revised"), await self.start("stopped")
        first = await self.decide(revised, "Request changes", feedback=" ")
        self.assertIn("-at-ebb\n+high\n", first.diff)
        self.assertEqual(await self.decide(revised, "Request changes", feedback="Make it a flood"), first)
        await revised.signal(TaskWorkflow.review, Verdict(first.id, {"decision": "Stop"}))
        self.assertIn("+flood\n", (await self.decide(revised, "Approve")).diff)
        await self.decide(stopped, "Stop")

        self.assertEqual((await self.outcome(revised)).status, "committed")
        self.assertEqual(self.git("revised", "show", "tide:tide.txt"), "flood\n")
        self.assertEqual(await self.outcome(stopped), Outcome("stopped"))
        self.assertEqual(self.git("stopped", "branch", "--list", "tide"), "")

    async def test_a_verdict_drops_a_file(self) -> None:
        self.start_worker()
        handle = await self.start("dropped")
        await self.decide(handle, "Drop", part={"path": "tide.txt"})
        self.assertEqual((await self.decide(handle, "Approve")).diff, "")
        self.assertEqual(await self.outcome(handle), Outcome("unchanged"))

    async def test_a_plan_that_nobody_has_read_runs_only_with_yes(self) -> None:
        self.create("unread")
        async with xmd.Host(binary=os.environ.get("XMD_BINARY"), env=self.env) as host:
            prompt, cwd = "Raise the tide in <unread>", self.home / "unread"
            await host.plan(prompt, cwd=cwd, agent=lambda _: PLAN, yes=True, rest=True, branch="tide")
        self.start_worker()
        with self.assertRaises(WorkflowFailureError) as raised:
            await self.outcome(await self.start("unread"))
        assert isinstance(raised.exception.cause, ActivityError)
        self.assertIn("approved this Plan unseen", str(raised.exception.cause.cause))
        self.assertEqual((await self.outcome(await self.start("unread", yes=True))).status, "committed")

    async def test_a_failed_run_fails_the_workflow_or_is_fixed(self) -> None:
        self.start_worker()
        with self.assertRaises(WorkflowFailureError) as raised:
            await self.outcome(await self.start("reef", yes=True, sandbox=False))
        step = raised.exception.cause
        assert isinstance(step, ActivityError) and isinstance(step.cause, ApplicationError)
        self.assertEqual((step.activity_type, step.cause.type), ("xmd.run", "document"))
        self.assertEqual(self.git("reef", "branch", "--list", "tide"), "")

        await self.outcome(await self.start("reef", yes=True, sandbox=False))
        self.assertEqual(self.git("reef", "log", "--format=%s", "main..tide"), "Clear the reef\n")

    async def test_a_failed_rehearsal_is_fixed_within_the_attempts(self) -> None:
        self.start_worker()
        await self.outcome(await self.start("reef", attempts=2, yes=True, rehearse=True))
        self.assertEqual(self.git("reef", "log", "--format=%s", "main..tide"), "Clear the reef\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["worker"]:
        asyncio.run(work(sys.argv[2]))
    else:
        unittest.main()
