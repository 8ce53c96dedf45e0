"""Agno with its SQLite storage."""

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai.like import OpenAILike
from turn import FOLDER, QUESTION, URL, calculate, run

agent = Agent(
    model=OpenAILike(id="m", base_url=URL, api_key="none"),
    tools=[calculate],
    db=SqliteDb(db_file=f"{FOLDER}/agno.db"),
    add_history_to_context=True,
    telemetry=False,
)

run(lambda thread: agent.run(QUESTION, session_id=thread).content)
