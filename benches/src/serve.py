"""Plans through `xmd serve` with this program as the agent and the reviewer, and prints the seconds that all took.

serve.py XMD PROJECT PLANS REQUESTS SECONDS_A_TURN REQUEST
"""

import asyncio
import sys
import time

import xmd

PLAN = "# Done\n\nNothing is left to do.\n"


async def main(binary: str, project: str, plans: int, requests: int, delay: float, request: str) -> None:
    results = 0

    async def agent(turn: xmd.Turn) -> str:
        nonlocal results
        results += '{"observations":[{"name":"File"' in turn.prompt and len(turn.messages) > 1
        await asyncio.sleep(delay)
        return request if len(turn.messages) <= 2 * requests else PLAN

    def review(_: xmd.Review) -> xmd.Decision:
        return {"decision": "Approve"}

    async with xmd.Host(binary=binary) as host:
        started = time.monotonic()
        approved = await asyncio.gather(
            *(host.plan("Look around", cwd=project, agent=agent, review=review) for _ in range(plans))
        )
        elapsed = time.monotonic() - started
    if approved != [PLAN] * plans or results != plans * requests:
        sys.exit(f"{approved.count(PLAN)} Plans and {results} results came back")
    print(elapsed)


if __name__ == "__main__":
    binary, project, plans, requests, delay, request = sys.argv[1:]
    asyncio.run(main(binary, project, int(plans), int(requests), float(delay), request))
