"""Pydantic AI, which saves nothing."""

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from turn import QUESTION, URL, calculate, run

agent = Agent(OpenAIChatModel("m", provider=OpenAIProvider(base_url=URL, api_key="none")), tools=[calculate])

run(lambda thread: agent.run_sync(QUESTION).output)
