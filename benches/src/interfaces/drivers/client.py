"""Takes the steps of a scenario through the Python client, as the agent and the reviewer too.

client.py XMD STEPS, in the project. scenario.rs has the form of STEPS, and programs.rs that of what is printed.
"""

import asyncio
import json
import sys
import time
from pathlib import Path
from typing import Any

import xmd

SHOWN_CHARACTERS = 1000

Json = dict[str, Any]


class Program:
    def __init__(self, host: xmd.Host, options: Json) -> None:
        self.host = host
        self.shown = ""
        self.rehearses = options.pop("rehearse", False)
        self.plan_options = options
        self.run_options = {name: value for name, value in options.items() if name != "check"}

    def show(self, text: str) -> None:
        self.shown = (self.shown + text)[-SHOWN_CHARACTERS:]

    def on_event(self, event: xmd.Event) -> None:
        if event["type"] == "output":
            self.show(event["text"])

    async def take(self, step: Json) -> None:
        match step["kind"]:
            case "plan":
                await self.plan_and_run(step)
            case "ask":
                [answer] = step["replies"]
                self.show(await self.host.ask(step["prompt"], cwd=".", agent=lambda _: answer, session=step["session"]))
            case "run":
                await self.run(Path(step["path"]).read_text())
            case "undo":
                await self.host.undo(cwd=".")
            case "redo":
                await self.host.redo(cwd=".")
            case "log":
                self.show("".join(run["task"] or "" for run in await self.host.log(cwd=".")))

    async def plan_and_run(self, step: Json) -> None:
        replies = iter(step["replies"])
        decisions = (objection["decision"] for objection in step["objections"])
        approve: xmd.Decision = {"decision": "Approve"}
        prompt, follows_up = step["prompt"], step["follows_up"]
        while True:
            plan = await self.host.plan(
                prompt,
                cwd=".",
                agent=lambda _: next(replies),
                review=lambda _: next(decisions, approve),
                on_event=self.on_event,
                session=step["session"],
                follow_up=follows_up,
                **self.plan_options,
            )
            if self.rehearses:
                await self.run(plan, rehearse=True)
            if "replan" not in await self.run(plan, session=step["session"], sandbox=self.rehearses):
                return
            prompt, follows_up = "", True

    async def run(self, document: str, **options: Any) -> xmd.schema.RunResult:
        return await self.host.run(document, cwd=".", on_event=self.on_event, **self.run_options, **options)


async def main(binary: str, scenario: Json) -> None:
    start_up = time.process_time()
    started = time.monotonic()
    async with xmd.Host(binary=binary) as host:
        program = Program(host, scenario["options"])
        for step in scenario["steps"]:
            await program.take(step)
    print(json.dumps({"seconds": time.monotonic() - started, "start_up": start_up, "shown": program.shown}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text())))
