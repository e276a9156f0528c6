"""A function as the agent."""

import inspect
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict, TypeVar

from .schema import TurnParams, TurnResult

T = TypeVar("T")
MaybeAwaitable: TypeAlias = T | Awaitable[T]


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True)
class Turn:
    """What the agent is asked."""

    #: The newest message.
    prompt: str
    #: The whole conversation, as model SDKs take it. The last one is `prompt`.
    messages: list[Message]
    #: Where the agent of a `<Prompt>` works. It is None for a Plan's writer, which must have no tools.
    directory: str | None


Agent: TypeAlias = Callable[[Turn], MaybeAwaitable[str | TurnResult]]


async def settled(value: MaybeAwaitable[T]) -> T:
    return await value if inspect.isawaitable(value) else value


class Conversations:
    """Keeps the messages of one job for its agent."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._messages: defaultdict[int, list[Message]] = defaultdict(list)

    async def turn(self, params: TurnParams) -> TurnResult:
        messages = self._messages[params["conversation"]]
        messages.append({"role": "user", "content": params["prompt"]})
        turn = Turn(params["prompt"], list(messages), params["directory"])
        reply: str | TurnResult = await settled(self._agent(turn))
        result: TurnResult = {"text": reply} if isinstance(reply, str) else reply
        if not isinstance(result, dict) or not isinstance(result.get("text"), str):
            raise TypeError(f"the agent returned {reply!r:.80}. Return a str, or a dict whose `text` is a str")
        messages.append({"role": "assistant", "content": result["text"]})
        return result
