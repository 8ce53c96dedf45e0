"""Takes a turn from its question to its Answer: lock the thread, run the graph, store how it ended."""

import asyncio
import copy
import logging
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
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
from gofer.errors import GoferError, NotFoundError, StorageError, UsageError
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
_THIS_TURN = "turn"
"""The name of a turn's checkpoints while they are in memory."""


@cache
def compiled_graph() -> Graph:
    return build_graph()


class Runner:
    """Serves one request."""

    def __init__(self, kit: Kit, database: Database, user: str, thread: str, system: str | None = None) -> None:
        self._kit = kit
        self._database = database
        self._transcript = Transcript(database, user, thread)
        self._user = user
        self._thread = thread
        self._system = system
        # The transcript already holds each finished step, so checkpoints reach the database only when a turn pauses.
        self._checkpoints = InMemorySaver(serde=serializer())

    async def ask(self, question: Message, key: str | None) -> Answer:
        async with self._database.locks.waiting_for(self._user, self._thread):
            settings = self._kit.settings
            rules = {
                "offline": settings.offline,
                "system": clean(self._system or settings.system or ""),
                # A program's own chat model cannot be made again from its name.
                "model": self._kit.model.spec if self._kit.model_is_spec else "pocket",
            }
            return await self._pick_up(key) or await self._run(lambda: self._transcript.begin(question, key, rules))

    async def decide(self, decisions: Decisions, key: str | None) -> Answer:
        async with self._database.locks.waiting_for(self._user, self._thread):
            if answer := await self._pick_up(key):
                return answer
            stored = await self._database.call(self._transcript.find)
            if stored is None or stored.status != PAUSED:
                raise NotFoundError(f"Nothing is waiting for approval in thread {self._thread}.")
            resume = await self._resume_values(stored.outcome["pending"], decisions)
            return await self._run(lambda: self._take_over(stored, key), resume)

    async def ask_unsaved(self, question: Message, history: Sequence[Message]) -> Answer:
        return await self._finish(self.unsaved_agent(question, history))

    def unsaved_agent(self, question: Message, history: Sequence[Message]) -> Agent:
        stored = StoredTurn(0, 0, "", RUNNING, {}, [question])
        return self._agent(stored, Window(Summary(), history), transcript=None)

    async def _pick_up(self, key: str | None) -> Answer | None:
        """A request that was made before gets its Answer again, or goes on from where it was interrupted."""
        stored = await self._database.call(self._transcript.find, key) if key else None
        if stored is None:
            return None
        if stored.status in (RUNNING, CANCELLED):
            return await self._run(lambda: self._take_over(stored, key))
        status: Status = stored.status  # type: ignore[assignment]
        return Turn(stored, None, self._kit.settings.limits, self._kit.model.spec).answer(status, self._thread)

    async def _resume_values(self, pending: Mapping[str, Json], decisions: Decisions) -> Json:
        by_call = {call["id"]: decisions for call in pending.values()} if isinstance(decisions, Decision) else decisions
        interrupts = {call["id"]: interrupt_id for interrupt_id, call in pending.items()}
        if not by_call or not by_call.keys() <= interrupts.keys():
            raise NotFoundError(f"The calls that wait in thread {self._thread} are: {', '.join(interrupts)}.")
        for call_id, decision in by_call.items():
            call = pending[interrupts[call_id]]
            for name in filter(None, (call["specialist"], call["tool"])):
                if decision.action != "deny" and name not in self._kit.specialists and not await self._kit.find(name):
                    raise UsageError(
                        f"{name} is not loaded. Give the same --tools and settings as when the turn began."
                    )
        return {interrupts[call_id]: clean_json(asdict(decision)) for call_id, decision in by_call.items()}

    def _take_over(self, stored: StoredTurn, key: str | None) -> StoredTurn:
        if stored.status == PAUSED:
            with open_saver(self._database) as saver:
                copy_checkpoints(saver, stored.writer, self._checkpoints, _THIS_TURN)
        self._transcript.take_over(stored, key)
        return stored

    async def _run(self, claim: Callable[[], StoredTurn], resume: Json | None = None) -> Answer:
        """`claim` blocks, and makes a turn ours. However soon after it a cancellation comes, the turn is marked."""
        agent: Agent | None = None

        def set_up() -> Agent:
            nonlocal agent
            stored = claim()
            model = self._kit.model_to_finish(stored.outcome.get("model"))
            window = Window(*self._transcript.before(stored, turns_to_load(model)))
            agent = self._agent(stored, window, self._transcript)
            return agent

        try:
            return await self._finish(await self._database.call(set_up), resume)
        except asyncio.CancelledError:
            if agent:
                await agent.turn.cancel()
            raise

    def _agent(self, stored: StoredTurn, window: Window, transcript: Transcript | None) -> Agent:
        """A turn keeps the rules that it began with, whichever process finishes it."""
        kit = self._kit.offline if stored.outcome.get("offline") and not self._kit.settings.offline else self._kit
        system = self._system or stored.outcome.get("system") or kit.settings.system
        graph = copy.copy(compiled_graph())
        graph.checkpointer = self._checkpoints
        model = kit.model_to_finish(stored.outcome.get("model"))
        turn = Turn(stored, transcript, kit.settings.limits, model.spec)
        memory = Memory(self._database, self._user)
        tool_context = ToolContext(kit.settings, kit.web, memory, stored.thread_id if transcript else None)
        permissions = Permissions(self._database, self._user)
        return Agent(graph, kit, turn, window, tool_context, permissions, model, system and clean(system))

    async def _finish(self, agent: Agent, resume: Json | None = None) -> Answer:
        turn = agent.turn
        report(Started(self._thread, agent.model.spec))
        try:
            status = await self._run_graph(agent, resume)
        except Exception as error:
            _log.debug("The turn failed: %s", clean(traceback.format_exc()))
            text = str(error) if isinstance(error, GoferError) else f"Unexpected {type(error).__name__}: {error}"
            status = "failed"
            turn.add(Message("assistant", clean(text), {"failed": True}))
        try:
            await (self._database.call(self._park, turn) if turn.pending else turn.save(status))
        except StorageError as error:
            return replace(turn.answer("failed", self._thread), text=str(error), pending=[])
        return turn.answer(status, self._thread)

    async def _run_graph(self, agent: Agent, resume: Json | None) -> Status:
        turn = agent.turn
        steps = _NODES_A_MODEL_CALL * (turn.limits.model_calls + 3)
        # A paused turn whose checkpoints are missing goes on like an interrupted one, and so asks again.
        is_paused = resume and self._checkpoints.get_tuple({"configurable": {"thread_id": _THIS_TURN}})
        state = await agent.graph.ainvoke(
            Command(resume=resume) if is_paused else _state_from_transcript(turn),
            {"configurable": {"thread_id": _THIS_TURN}, "recursion_limit": steps},
            context=agent,
            durability="exit",
        )
        if interrupts := state.get("__interrupt__"):
            turn.pending = {each.id: each.value for each in interrupts}
            return "needs_approval"
        answer: AIMessage = state["messages"][-1]
        outside = answer.response_metadata.get("quotes_tools") and turn.untrusted
        turn.add(Message("assistant", str(answer.text), {"untrusted": True} if outside else {}))
        status: Status = state["status"]
        return status

    def _park(self, turn: Turn) -> None:
        """The checkpoints come first, so that a turn that is stored as paused always has them."""
        with open_saver(self._database) as saver:
            copy_checkpoints(self._checkpoints, _THIS_TURN, saver, turn.stored.writer)
        turn.write(PAUSED)


def _state_from_transcript(turn: Turn) -> Json:
    """For a new turn that is its question; for an interrupted one, each step that had finished too."""
    rows = [row for row in turn.rows if "specialist" not in row.details]
    while rows[-1].role == "tool":  # The last step goes through the tools node again, which keeps what had finished.
        rows.pop()
    return {"messages": [records.to_message(row) for row in rows], "model_calls": 0}
