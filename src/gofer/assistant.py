"""`Assistant`, the one way in. The command line and the server are its clients."""

from __future__ import annotations

import asyncio
import copy
import os
import queue
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.runnables.graph import Graph

from gofer import inputs
from gofer.agent import executor
from gofer.agent.approval import is_allowed
from gofer.agent.context import Agent
from gofer.agent.kit import Kit
from gofer.agent.runner import Decisions, Runner, compiled_graph
from gofer.blocking import Running, is_held_up, to_its_end, wait_for
from gofer.errors import BusyError, NotFoundError, StorageError
from gofer.events import Answer, Attachment, Call, Decision, Event, Finished, Json, Notice, PendingCall
from gofer.models import Model, choose_spec
from gofer.progress import Listener, reporting_to
from gofer.settings import DEFAULT_USER, Settings
from gofer.storage.database import Database
from gofer.storage.memory import Memory
from gofer.storage.permissions import Permissions
from gofer.storage.threads import Threads, checked_name
from gofer.storage.transcript import PAUSED, Transcript
from gofer.text import clean, clean_json, hide_secrets_of, new_name
from gofer.tools import BUILTIN
from gofer.tools.base import Tool, ToolContext
from gofer.tools.custom import as_tool, load_file

_URL_VARIABLES = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST")


class TurnOptions(TypedDict, total=False):
    on_event: Listener | None
    """Called with each event as it happens, possibly from another thread. If it raises, the turn is cancelled and
    the caller gets that error."""
    key: str | None
    """Asking again on the thread with the same key gives the same turn: its Answer, or the rest of it."""
    system: str | None
    """Instructions for this turn, in place of the `system` setting."""


class AskOptions(TurnOptions, total=False):
    thread: str | None
    """The thread to continue or create. Without it the question starts a new one."""
    context: str | None
    """Material for the question, such as a file's text. It is treated as data, not as the user's words."""
    attachments: Sequence[Attachment]
    history: Sequence[tuple[str, str]] | None
    """Earlier ("user" or "assistant", text) pairs that the caller keeps. The turn is then not stored."""


class Assistant:
    """Answers questions, for one user.

    `model` is a spec such as "anthropic:claude-haiku-5-5", or any LangChain chat model. `tools` are typed functions
    or LangChain tools. Other keywords override the settings of that name.
    """

    def __init__(
        self,
        model: str | BaseChatModel | None = None,
        tools: Iterable[Any] = (),
        *,
        user: str = DEFAULT_USER,
        builtin_tools: bool = True,
        settings: Settings | None = None,
        **overrides: Any,
    ) -> None:
        overrides["model"] = model if isinstance(model, str) else None
        self.settings = settings.changed(**overrides) if settings else Settings.load(**overrides)
        urls = (self.settings.base_url, *vars(self.settings.services).values(), *map(os.environ.get, _URL_VARIABLES))
        for url in filter(None, urls):
            hide_secrets_of(url)
        self.user = checked_name(user, "user")
        self.database = Database(self.settings)
        from_files = [tool for path in self.settings.tool_files for tool in load_file(path)]
        every_tool = [*(BUILTIN if builtin_tools else ()), *from_files, *map(as_tool, tools)]
        self._tools = {tool.name: tool for tool in every_tool}
        self._chat_model = None if isinstance(model, str) else model
        self._kits: dict[asyncio.AbstractEventLoop, Kit] = {}

    def for_user(self, user: str) -> Assistant:
        """The same assistant, with that user's threads, memory and permissions."""
        other = copy.copy(self)
        other.user = checked_name(user, "user")
        return other

    @property
    def threads(self) -> Threads:
        return Threads(self.database, self.user)

    @property
    def memory(self) -> Memory:
        return Memory(self.database, self.user)

    @property
    def permissions(self) -> Permissions:
        return Permissions(self.database, self.user)

    @property
    def graph(self) -> Graph:
        """The compiled graph, for drawing."""
        return compiled_graph().get_graph()

    async def aask(self, question: str, **options: Unpack[AskOptions]) -> Answer:
        """A fault of the model, a tool or the database is a `failed` Answer. A wrong request raises UsageError."""
        asked = inputs.question_row(question, options.get("context") or "", options.get("attachments", ()))
        if (history := options.get("history")) is not None:
            return await self._turn("", options, lambda runner: runner.ask_unsaved(asked, inputs.history_rows(history)))
        thread = new_name() if (named := options.get("thread")) is None else checked_name(named)
        return await self._turn(thread, options, lambda runner: runner.ask(asked, _key(options)))

    async def astream(self, question: str, **options: Unpack[AskOptions]) -> AsyncIterator[Event]:
        """The turn's events, ending in Finished. Closing the iterator early cancels the turn."""
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        loop = asyncio.get_running_loop()

        def put(event: Event | None) -> None:
            loop.call_soon_threadsafe(events.put_nowait, event)

        options["on_event"] = put
        turn = loop.create_task(self.aask(question, **options))
        turn.add_done_callback(lambda _: put(None))
        try:
            while event := await events.get():
                yield event
            await turn
        finally:
            turn.cancel()
            await asyncio.gather(turn, return_exceptions=True)

    async def adecide(self, thread: str, decisions: Decisions, **options: Unpack[TurnOptions]) -> Answer:
        """Finishes a paused turn, with one Decision for all its pending calls or one for each call's id."""
        for decision in [decisions] if isinstance(decisions, Decision) else decisions.values():
            inputs.check_decision(decision)
        return await self._turn(checked_name(thread), options, lambda runner: runner.decide(decisions, _key(options)))

    async def atools(self) -> list[Tool]:
        """Every tool, MCP servers' included."""
        return list((await self._kit().tools()).values())

    async def adescribe_tools(self) -> list[Json]:
        """Each tool's name, description, parameters and access: "read-only", "allowed" or "asks first"."""
        described = []
        for tool in await self.atools():
            allowed = tool.read_only or await is_allowed(self._kit(), self.permissions, tool.name)
            access = "read-only" if tool.read_only else "allowed" if allowed else "asks first"
            described.append(
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters, "access": access}
            )
        return described

    async def arun_tool(self, name: str, args: Json) -> Call:
        """Runs a tool with no model and no thread. Asking for it by name is the approval."""
        kit = self._kit()
        tool = await kit.find(name)
        if tool is None:
            raise NotFoundError(f"There is no tool named {clean(name)}. `gofer tools list` shows them.")
        args = clean_json(args)
        context = ToolContext(self.settings, kit.web, self.memory)
        call, _ = await executor.settle(Call(name, args, False, ""), executor.run_in_time(tool, context, args))
        return call

    async def aclose(self) -> None:
        if kit := self._kits.pop(asyncio.get_running_loop(), None):
            await kit.aclose()
        self.database.close()

    def ask(self, question: str, **options: Unpack[AskOptions]) -> Answer:
        return wait_for(self.aask(question, **options))

    def stream(self, question: str, **options: Unpack[AskOptions]) -> Iterator[Event]:
        events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        options["on_event"] = events.put
        with Running(self.aask(question, **options)) as turn:
            turn.outcome.add_done_callback(lambda _: events.put(None))
            yield from iter(events.get, None)
            turn.outcome.result()

    def decide(self, thread: str, decisions: Decisions, **options: Unpack[TurnOptions]) -> Answer:
        return wait_for(self.adecide(thread, decisions, **options))

    def approve(self, thread: str, **options: Unpack[TurnOptions]) -> Answer:
        return self.decide(thread, Decision("approve"), **options)

    def deny(self, thread: str, reason: str = "", **options: Unpack[TurnOptions]) -> Answer:
        return self.decide(thread, Decision("deny", reason=reason), **options)

    def pending(self, thread: str) -> list[PendingCall]:
        """The calls that wait for approval in the thread."""
        latest = Transcript(self.database, self.user, self.threads.get(thread).name).find()
        waiting = latest.outcome["pending"] if latest and latest.status == PAUSED else {}
        return [PendingCall(**call) for call in waiting.values()]

    def describe_model(self) -> Json:
        """The `spec` of the model that answers, and `why` that one."""
        spec, why = choose_spec(self.settings)
        model = Model(self._chat_model or spec, self.settings)
        return {"spec": model.spec, "why": "the program passed it in" if self._chat_model else why}

    def describe_tools(self) -> list[Json]:
        return wait_for(self.adescribe_tools())

    def run_tool(self, name: str, args: Json) -> Call:
        return wait_for(self.arun_tool(name, args))

    def close(self) -> None:
        if is_held_up():
            Running(self.aclose())
        else:
            wait_for(self.aclose())

    def __enter__(self) -> Assistant:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Assistant:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _unsaved_agent(self, question: str, history: Sequence[tuple[str, str]]) -> Agent:
        """For LangGraph's server, which runs the graph itself."""
        runner = Runner(self._kit(), self.database, self.user, "")
        return runner.unsaved_agent(inputs.question_row(question, "", ()), inputs.history_rows(history))

    def _kit(self) -> Kit:
        """One for each event loop, since connections cannot move between loops."""
        loop = asyncio.get_running_loop()
        if loop not in self._kits:
            for closed in [each for each in list(self._kits) if each.is_closed()]:
                self._kits.pop(closed, None)
            self._kits[loop] = Kit(self.settings, self._tools, self._chat_model)
        return self._kits[loop]

    async def _turn(self, thread: str, options: TurnOptions, run: Callable[[Runner], Awaitable[Answer]]) -> Answer:
        """The turn is a task of its own, so that it is cancelled once and can always store how far it got."""
        inputs.refuse_if_too_long(len(options.get("system") or ""))
        kit, on_event = self._kit(), options.get("on_event")
        notices: list[str] = []
        raised: list[BaseException] = []

        def listen(event: Event) -> None:
            if isinstance(event, Notice):
                if event.text in notices:
                    return
                notices.append(event.text)
            if on_event and not raised:
                try:
                    on_event(event)
                except BaseException as error:  # Raised from here, it would pass for the model's or a tool's fault.
                    raised.append(error)
                    turn.get_loop().call_soon_threadsafe(turn.cancel)

        async def answer() -> Answer:
            # Inside a node of another graph, LangGraph would make ours its subgraph and hand it our approvals.
            var_child_runnable_config.set(None)
            try:
                with reporting_to(listen):
                    return await run(Runner(kit, self.database, self.user, thread, options.get("system")))
            except (BusyError, StorageError) as error:
                return Answer("failed", str(error), thread, kit.model.spec)

        turn = asyncio.create_task(answer())
        try:
            finished = replace(await to_its_end(turn, cancel=True), notices=notices)
            listen(Finished(finished))
        finally:
            if raised:
                raise raised[0] from None
        return finished


def _key(options: TurnOptions) -> str | None:
    return checked_name(key, "request key") if (key := options.get("key")) else None
