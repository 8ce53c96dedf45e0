"""Takes a turn from its question to its Answer: lock the thread, run the graph, store how it ended."""

import asyncio
import logging
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from gofer.agent import records
from gofer.agent.context import Agent
from gofer.agent.graph import Graph, build_graph
from gofer.agent.kit import Kit
from gofer.agent.turn import Turn
from gofer.agent.window import Window, turns_to_load
from gofer.errors import GoferError, NotFoundError, UsageError
from gofer.events import Answer, Decision, Json, Started, Status
from gofer.progress import report
from gofer.storage.checkpoints import copy_checkpoints, open_saver, serializer
from gofer.storage.database import Database
from gofer.storage.memory import Memory
from gofer.storage.permissions import Permissions
from gofer.storage.transcript import CANCELLED, PAUSED, RUNNING, Message, StoredTurn, Summary, Transcript
from gofer.text import clean, clean_json
from gofer.tools.base import ToolContext

Decisions = Decision | Mapping[str, Decision]

_log = logging.getLogger("gofer")
_NODES_A_MODEL_CALL = 3
# The transcript already holds each finished step, so checkpoints reach the database only when a turn pauses.
_running = InMemorySaver(serde=serializer())


@cache
def compiled_graph() -> Graph:
    return build_graph(_running)


class Runner:
    def __init__(self, kit: Kit, database: Database, user: str, thread: str, system: str | None = None) -> None:
        self._kit = kit
        self._database = database
        self._transcript = Transcript(database, user, thread)
        self._user = user
        self._thread = thread
        self._system = system or kit.settings.system

    async def ask(self, question: Message, key: str | None) -> Answer:
        async with self._database.locks.waiting_for(self._user, self._thread):
            if answer := await self._pick_up(key):
                return answer
            stored, window = await self._database.call(self._begin, question, key)
            return await self._run(stored, window)

    async def decide(self, decisions: Decisions, key: str | None) -> Answer:
        async with self._database.locks.waiting_for(self._user, self._thread):
            if answer := await self._pick_up(key):
                return answer
            stored = await self._database.call(self._transcript.find)
            if stored is None or stored.status != PAUSED:
                raise NotFoundError(f"Nothing is waiting for approval in thread {self._thread}.")
            resume = await self._resume_values(stored.outcome["pending"], decisions)
            return await self._resume(stored, key, resume)

    async def ask_unsaved(self, question: Message, history: Sequence[Message]) -> Answer:
        return await self._run_agent(self.unsaved_agent(question, history))

    def unsaved_agent(self, question: Message, history: Sequence[Message]) -> Agent:
        stored = StoredTurn(0, 0, "", RUNNING, {}, [question])
        return self._agent(stored, Window(Summary(), history), transcript=None)

    def _begin(self, question: Message, key: str | None) -> tuple[StoredTurn, Window]:
        stored = self._transcript.begin(question, key)
        return stored, self._window(stored)

    def _window(self, stored: StoredTurn) -> Window:
        return Window(*self._transcript.before(stored, turns_to_load(self._kit.model)))

    async def _pick_up(self, key: str | None) -> Answer | None:
        """A request that was made before gets its Answer again, or goes on from where it was interrupted."""
        stored = await self._database.call(self._transcript.find, key) if key else None
        if stored is None:
            return None
        if stored.status in (RUNNING, CANCELLED):
            return await self._resume(stored, key, None)
        status: Status = stored.status  # type: ignore[assignment]
        return Turn(stored, None, self._kit.settings.limits, self._kit.model.spec).answer(status, self._thread)

    async def _resume_values(self, pending: Mapping[str, Json], decisions: Decisions) -> Json:
        by_call = {call["id"]: decisions for call in pending.values()} if isinstance(decisions, Decision) else decisions
        interrupts = {call["id"]: interrupt_id for interrupt_id, call in pending.items()}
        if not by_call or not by_call.keys() <= interrupts.keys():
            raise NotFoundError(f"The calls that wait in thread {self._thread} are: {', '.join(interrupts)}.")
        for call_id, decision in by_call.items():
            if decision.action not in ("approve", "always", "deny"):
                raise UsageError(f"A decision is approve, always or deny, not {decision.action!r}.")
            tool = pending[interrupts[call_id]]["tool"]
            if decision.action != "deny" and tool not in self._kit.specialists and not await self._kit.find(tool):
                raise UsageError(f"The tool {tool} is not loaded. Give the same --tools as when the turn began.")
        return {interrupts[call_id]: clean_json(asdict(decision)) for call_id, decision in by_call.items()}

    async def _resume(self, stored: StoredTurn, key: str | None, resume: Json | None) -> Answer:
        checkpoints = secrets.token_hex(8)

        def take_over() -> tuple[bool, Window]:
            with open_saver(self._database) as saver:
                paused = resume is not None and copy_checkpoints(saver, stored.writer, _running, checkpoints)
            self._transcript.take_over(stored, key)
            return paused, self._window(stored)

        paused, window = await self._database.call(take_over)
        return await self._run(stored, window, Command(resume=resume) if paused else None, checkpoints)

    async def _run(
        self, stored: StoredTurn, window: Window, resume: Command[str] | None = None, checkpoints: str | None = None
    ) -> Answer:
        return await self._run_agent(self._agent(stored, window, self._transcript), resume, checkpoints)

    def _agent(self, stored: StoredTurn, window: Window, transcript: Transcript | None) -> Agent:
        kit = self._kit
        turn = Turn(stored, transcript, kit.settings.limits, kit.model.spec)
        memory = Memory(self._database, self._user)
        tool_context = ToolContext(kit.settings, kit.web, memory, stored.thread_id if transcript else None)
        permissions = Permissions(self._database, self._user)
        return Agent(compiled_graph(), kit, turn, window, tool_context, permissions, kit.model, self._system)

    async def _run_agent(
        self, agent: Agent, resume: Command[str] | None = None, checkpoints: str | None = None
    ) -> Answer:
        turn = agent.turn
        turn.pending = {}
        checkpoints = checkpoints or secrets.token_hex(8)
        report(Started(self._thread, agent.model.spec))
        try:
            status = await self._run_graph(agent, resume or _state_from_transcript(turn), checkpoints)
        except asyncio.CancelledError:
            await asyncio.gather(turn.save(CANCELLED), return_exceptions=True)
            raise
        except Exception as error:
            _log.debug("The turn failed", exc_info=True)
            text = str(error) if isinstance(error, GoferError) else f"Unexpected {type(error).__name__}: {error}"
            status, turn.pending = "failed", {}
            turn.add(Message("assistant", clean(text), {"failed": True}))
        finally:
            _running.delete_thread(checkpoints)
        await turn.save(status)
        return turn.answer(status, self._thread)

    async def _run_graph(self, agent: Agent, start: Command[str] | Json, checkpoints: str) -> Status:
        turn = agent.turn
        steps = _NODES_A_MODEL_CALL * (turn.limits.model_calls + 3)
        state = await agent.graph.ainvoke(
            start,
            {"configurable": {"thread_id": checkpoints}, "recursion_limit": steps},
            context=agent,
            durability="exit",
        )
        if interrupts := state.get("__interrupt__"):
            turn.pending = {each.id: each.value for each in interrupts}
            await self._database.call(self._park, checkpoints, turn.stored)
            return "needs_approval"
        answer: AIMessage = state["messages"][-1]
        outside = answer.response_metadata.get("quotes_tools") and any("untrusted" in row.details for row in turn.rows)
        turn.add(Message("assistant", str(answer.text), {"untrusted": True} if outside else {}))
        status: Status = state["status"]
        return status

    def _park(self, checkpoints: str, stored: StoredTurn) -> None:
        with open_saver(self._database) as saver:
            copy_checkpoints(_running, checkpoints, saver, stored.writer)


def _state_from_transcript(turn: Turn) -> Json:
    """For a new turn that is its question; for an interrupted one, each step that had finished too."""
    rows = [row for row in turn.rows if "specialist" not in row.details]
    while rows[-1].role == "tool":  # The last step goes through the tools node again, which keeps what had finished.
        rows.pop()
    return {"messages": [records.to_message(row) for row in rows], "model_calls": 0}
