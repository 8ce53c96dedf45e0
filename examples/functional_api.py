"""gofer inside a Functional API workflow, answering several questions at once. It runs with no key."""

import asyncio

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task

from gofer import Assistant

assistant = Assistant()


@task
async def answer(question: str) -> str:
    return (await assistant.aask(question)).text


@entrypoint(checkpointer=InMemorySaver())
async def answer_all(questions: list[str]) -> list[str]:
    return await asyncio.gather(*map(answer, questions))


answers = asyncio.run(answer_all.ainvoke(["15% of 80", "2^10"], {"configurable": {"thread_id": "homework"}}))
print(*answers, sep="\n")
