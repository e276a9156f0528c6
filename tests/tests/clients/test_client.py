"""The Python client against the real binary. scripts/test-clients runs this on the installed wheel."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import xmd

EDIT = '# Bump\n\n<File.Edit path="VERSION" old="1" new="2" />\n'
WAITING = "```sh exec\necho $$ $PPID > pids.tmp; mv pids.tmp pids; exec sleep 600\n```\n"
ASKING = '<Elicit as="port" schema={{type: "integer"}}>Which port?</Elicit>'

PROGRAM = """
import asyncio, os, xmd

async def main():
    async with xmd.Host() as host:
        print((await host.evaluate('<File path="VERSION" />', cwd="."))["output"], end="")
        {then}

asyncio.run(main())
"""


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


class Client(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.repo = home / "a repo"
        self.repo.mkdir()
        self.version = self.repo / "VERSION"
        self.version.write_text("1\n")
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}
        self.host = await self.enterAsyncContext(xmd.Host(env=self.env))

    def run_program(self, *flags, then=""):
        """Gives the status, output and standard error of a program that has a host of its own."""
        words = [sys.executable, *flags, "-c", PROGRAM.format(then=then)]
        ended = subprocess.run(words, cwd=self.repo, env=self.env, capture_output=True, text=True)
        return ended.returncode, ended.stdout, ended.stderr

    async def waiting_run(self, **options):
        """Gives the task, the id of its command, and that of xmd."""
        task = asyncio.create_task(self.host.run(f"{EDIT}\n{WAITING}", cwd=self.repo, **options))
        while not (self.repo / "pids").exists():
            self.assertFalse(task.done())
            await asyncio.sleep(0.01)
        return task, *map(int, (self.repo / "pids").read_text().split())

    async def test_a_lock_holds_a_plan_in_another_checkout(self):
        planned = await self.host.plan_with_lock("Bump", cwd=self.repo, agent=lambda _: EDIT, yes=True)
        clone = shutil.copytree(self.repo, self.repo.with_name("clone"))
        held = {"cwd": clone, "lock": planned["lock"], "locked": True}
        (clone / "VERSION").write_text("0.1\n")
        preview = await self.host.preview(planned["plan"], **held)
        self.assertEqual([conflict["code"] for conflict in preview["conflicts"]], ["changed-since-approval"])
        with self.assertRaises(xmd.DocumentError):
            await self.host.run(planned["plan"], **held)
        (clone / "VERSION").write_text("1\n")
        await self.host.run(planned["plan"], **held)
        self.assertEqual((clone / "VERSION").read_text(), "2\n")

    async def test_plans_reviews_runs_and_undoes(self):
        replies = iter(['<File path="VERSION" as="version" />', "# Nothing\n", EDIT])
        turns, reviews, events = [], [], []

        def agent(turn):
            turns.append(turn)
            return {"text": next(replies), "usage": {"input_tokens": 5, "output_tokens": 1}}

        async def review(draft):
            reviews.append(draft)
            return {"decision": "Approve"} if draft["actions"] else {"decision": "Request changes", "feedback": "Do it"}

        plan = await self.host.plan("Bump", cwd=self.repo, agent=agent, review=review, on_event=events.append)
        self.assertEqual(plan, EDIT)
        self.assertEqual([message["role"] for message in turns[2].messages], ["user", "assistant"] * 2 + ["user"])
        self.assertIn("Do it", turns[2].prompt)
        self.assertEqual(reviews[1]["preview"]["changes"][0]["after"]["text"], "2\n")
        self.assertEqual([event["usage"]["input_tokens"] for event in events if event["type"] == "turn"], [5, 5, 5])
        self.assertIn("+2\n", (await self.host.preview(plan, cwd=self.repo))["patch"])
        self.assertEqual(self.version.read_text(), "1\n")

        report = await self.host.run(plan, cwd=self.repo, checkpoint=True)
        self.assertEqual(report["changes"], [{"path": "VERSION", "change": "modified"}])
        self.assertEqual(self.version.read_text(), "2\n")
        await self.host.undo(cwd=self.repo, checkpoint=report["checkpoint"])
        self.assertEqual((await self.host.redo(cwd=self.repo))["checkpoint"], report["checkpoint"])
        self.assertEqual([run["undone"] for run in await self.host.log(cwd=self.repo)], [False])
        await self.host.undo(cwd=self.repo)
        self.assertEqual(self.version.read_text(), "1\n")

    async def test_cancelling_the_task_awaits_the_teardown(self):
        outcomes = []
        task, command, _ = await self.waiting_run(checkpoint=True, on_end=outcomes.append)
        task.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await task
        self.assertFalse(is_alive(command))
        [error] = outcomes
        self.assertEqual((error.code, self.version.read_text()), ("cancelled", "2\n"))
        self.assertIsInstance(error.report["checkpoint"], int)
        await self.host.undo(cwd=self.repo, checkpoint=error.report["checkpoint"], on_end=outcomes.append)
        self.assertIn({"path": "VERSION", "change": "modified"}, outcomes[1]["changes"])
        self.assertEqual(self.version.read_text(), "1\n")

    async def test_cancelling_twice_loses_no_outcome(self):
        outcomes = asyncio.Queue()
        task, command, _ = await self.waiting_run(on_end=outcomes.put)
        while task.cancel():
            await asyncio.sleep(0)
        self.assertEqual((await outcomes.get()).code, "cancelled")
        self.assertFalse(is_alive(command))

    async def test_a_listener_that_raises_loses_no_outcome(self):
        def listen(event):
            if event["type"] == "step_ended":
                raise LookupError

        outcomes = []
        with self.assertRaises(LookupError):
            await self.host.run(EDIT, cwd=self.repo, on_event=listen, on_end=outcomes.append)
        [outcome] = outcomes
        # The run may finish before the cancellation reaches it.
        report = outcome.report if isinstance(outcome, xmd.JobError) else outcome
        self.assertEqual(report["changes"], [{"path": "VERSION", "change": "modified"}])

    async def test_a_question_follows_up_a_named_task(self):
        plan = await self.host.plan("Bump", cwd=self.repo, agent=lambda _: EDIT, yes=True, session="bump")
        await self.host.run(plan, cwd=self.repo, session="bump")

        def agent(turn):
            return "# Answer\n\nYes.\n" if "modified VERSION" in str(turn) else "# Answer\n\nNo.\n"

        answer = await self.host.ask("Done?", cwd=self.repo, agent=agent, session="bump", follow_up=True)
        self.assertEqual(answer, "Yes.")

    async def test_failures_are_typed(self):
        with self.assertRaises(xmd.DocumentError) as raised:
            await self.host.run(EDIT + "\n```sh exec\nexit 3\n```\n", cwd=self.repo, undo_on_failure=True)
        error = raised.exception
        self.assertEqual((error.code, error.file, error.line, error.report["undone"]), ("document", "plan.md", 5, True))
        self.assertIn("status 3", error.fix_prompt)
        self.assertEqual(self.version.read_text(), "1\n")
        with self.assertRaises(xmd.NoPlanError):
            await self.host.plan("Go", cwd=self.repo, agent=lambda _: EDIT, review=lambda _: {"decision": "Stop"})
        with self.assertRaises(xmd.RefusedError):
            await self.host.evaluate('<File path="../outside" />', cwd=self.repo)
        with self.assertRaises(xmd.UsageError):
            await self.host.plan("Go", cwd=self.repo)
        with self.assertRaises(xmd.ProtocolError):
            await self.host.run("", cwd=self.repo, chekpoint=True)
        with self.assertRaises(xmd.ProtocolError):
            await self.host.check("x" * (64 << 20), cwd=self.repo)

    async def test_a_callback_answers_or_raises_and_is_cancelled_with_its_job(self):
        returning = f"---\nreturns: {{ type: integer }}\n---\n{ASKING}<Return value={{port}} />"
        self.assertEqual((await self.host.run(returning, cwd=self.repo, ask=lambda _: 80))["value"], 80)
        with self.assertRaises(ZeroDivisionError):
            await self.host.run(ASKING, cwd=self.repo, ask=lambda _: 1 / 0)
        never = asyncio.get_running_loop().create_future()
        with self.assertRaises(xmd.TimedOutError):
            await self.host.run(ASKING, cwd=self.repo, ask=lambda _: never, timeout=2)
        self.assertTrue(never.cancelled())

    async def test_a_slow_listener_loses_nothing_and_a_stuck_one_can_be_cancelled(self):
        pieces = []

        async def listen(event):
            await asyncio.sleep(0.001)
            pieces.append(event.get("text", ""))

        await self.host.run("```sh exec\nseq 500000\n```\n", cwd=self.repo, on_event=listen)
        self.assertEqual("".join(pieces).split(), [str(number) for number in range(1, 500001)])
        with self.assertRaises(TimeoutError):
            async with asyncio.timeout(2):
                await self.host.run("```sh exec\nyes\n```\n", cwd=self.repo, on_event=lambda _: asyncio.sleep(600))
        self.assertEqual((await self.host.evaluate('<File path="VERSION" />', cwd=self.repo))["output"], "1\n")

    async def test_a_host_that_dies_fails_its_calls(self):
        task, _, server = await self.waiting_run()
        os.kill(server, signal.SIGKILL)
        with self.assertRaises(xmd.HostClosedError):
            await task
        with self.assertRaises(xmd.HostClosedError):
            await self.host.check("", cwd=self.repo)

    async def test_closing_the_host_ends_its_jobs(self):
        task, command, server = await self.waiting_run(on_event=lambda _: asyncio.Future())
        await self.host.__aexit__()
        self.assertFalse(is_alive(command) or is_alive(server))
        with self.assertRaises(xmd.JobError) as raised:
            await task
        self.assertEqual(raised.exception.code, "cancelled")
        changes = [{"path": "VERSION", "change": "modified"}, {"path": "pids", "change": "created"}]
        self.assertEqual(raised.exception.report["changes"], changes)

    def test_finds_the_binary_in_a_target_directory(self):
        shutil.copytree(Path(xmd.__file__).parent, self.repo / "xmd")
        (self.repo / "bin").mkdir()
        (self.repo / "bin/xmd").symlink_to(Path(sys.executable).with_name("xmd"))
        # -S hides the installed wheel.
        self.assertEqual(self.run_program("-S"), (0, "1\n", ""))

    async def test_an_agent_is_told_what_to_return(self):
        for reply in (None, 7, {"content": EDIT}, {"text": None}):
            with self.assertRaises(TypeError) as raised:
                await self.host.plan("Go", cwd=self.repo, agent=lambda _, reply=reply: reply, yes=True)
            self.assertIn(f"the agent returned {reply!r}. Return a str", str(raised.exception))

    async def test_undo_tells_no_checkpoint_from_any_checkpoint(self):
        echo = self.repo / "echo"
        echo.write_text("""#!/bin/sh\nread -r request\nprintf '{"id":1,"result":%s}\\n' "$request"\n""")
        echo.chmod(0o755)
        for options in ({"checkpoint": None}, {}):
            async with xmd.Host(binary=echo) as host:
                self.assertEqual((await host.undo(cwd=self.repo, **options))["params"]["options"], options)

    def test_a_fork_does_not_keep_the_host_open(self):
        # The child lives until its parent has exited.
        fork = "held, holder = os.pipe(); os.fork() or (os.close(holder), os.read(held, 1), os._exit(0))"
        self.assertEqual(self.run_program(then=fork)[:2], (0, "1\n"))

    async def test_a_listener_that_is_a_little_behind_holds_up_no_other_job(self):
        types, entered, released = [], asyncio.Event(), asyncio.Event()

        async def listen(event):
            entered.set()
            await released.wait()
            types.append(event["type"])

        running = asyncio.create_task(self.host.run(EDIT, cwd=self.repo, on_event=listen))
        await entered.wait()
        self.assertEqual((await self.host.check("<Nope />", cwd=self.repo))["diagnostics"][0]["line"], 1)
        released.set()
        await running
        self.assertEqual([kind for kind in types if kind.startswith("step_")], ["step_started", "step_ended"])


if __name__ == "__main__":
    unittest.main()
