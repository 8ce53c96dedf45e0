"""OpenAI Agents with its SQLite sessions."""

from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession, function_tool, set_tracing_disabled
from openai import AsyncOpenAI
from turn import FOLDER, QUESTION, URL, calculate, run

set_tracing_disabled(True)
model = OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=URL, api_key="none"))
agent = Agent(name="assistant", model=model, tools=[function_tool(calculate)])

run(lambda thread: Runner.run_sync(agent, QUESTION, session=SQLiteSession(thread, f"{FOLDER}/agents.db")).final_output)
