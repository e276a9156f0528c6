"""Sets one version in several repositories at once, with a reviewer and an agent of its own.

python many_repositories.py 2.0.0 REPOSITORY...
"""

import asyncio
import json
import sys

import xmd


def agent_for(version: str) -> xmd.Agent:
    """Stands in for a model. A real one passes `turn.messages` to its SDK, and returns the text of the reply."""

    async def reply(turn: xmd.Turn) -> str:
        if len(turn.messages) == 1:
            return '<File path="VERSION" as="version" />'
        result = next(line for line in turn.prompt.splitlines() if line.startswith('{"'))
        old = json.loads(result)["observations"][0]["value"].strip()
        edit = f'<File.Edit path="VERSION" old={{{json.dumps(old)}}} new={{{json.dumps(version)}}} />'
        return f"# Release {version}\n\n{edit}\n"

    return reply


def review(draft: xmd.Review) -> xmd.Decision:
    """Approves a Plan that edits VERSION and does nothing else."""
    actions = [(action["kind"], action["subject"]) for action in draft["actions"]]
    has_errors = any(problem["severity"] == "error" for problem in draft["diagnostics"])
    if actions == [("edit", "VERSION")] and not has_errors:
        return {"decision": "Approve"}
    return {"decision": "Stop"}


async def release(host: xmd.Host, repository: str, version: str) -> bool:
    try:
        plan = await host.plan(f"Set VERSION to {version}", cwd=repository, review=review, agent=agent_for(version))
        report = await host.run(plan, cwd=repository, undo_on_failure=True)
    except xmd.JobError as error:
        print(f"{repository}: {error.code}: {error}", file=sys.stderr)
        return False
    print(f"{repository}: changed {', '.join(file['path'] for file in report['changes']) or 'nothing'}")
    return True


async def main(version: str, *repositories: str) -> int:
    async with xmd.Host() as host:
        released = await asyncio.gather(*(release(host, repository, version) for repository in repositories))
    return 0 if all(released) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])) if len(sys.argv) > 2 else __doc__)
