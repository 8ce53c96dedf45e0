"""Whatever a user does, in whatever order: the history stays valid, and each turn is there exactly once."""

import itertools
from dataclasses import dataclass, replace

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support import errands
from support.errands import FAILING_KINDS, KINDS, NEED_APPROVAL, careful_decision, done, errand_runner, turns_of
from support.providers import PROTOCOLS

from gofer import Decision, UsageError

PAUSED = "needs_approval"
names = st.sampled_from("ab")
providers = st.sampled_from(PROTOCOLS)
cancel_points = st.none() | st.integers(0, 12)
tags = (f"tag{number}z" for number in itertools.count())


class CtrlC(Exception):
    pass


@dataclass
class Turn:
    kind: str
    tag: str
    has_key: bool = True
    status: str = "cancelled"
    answer: str | None = None

    @property
    def question(self):
        return f"{self.kind} {self.tag}"


class Conversations(RuleBasedStateMachine):
    """No rule draws from the state, since the moment at which a cancellation lands is not repeatable."""

    def __init__(self, assistants, server, effects):
        super().__init__()
        user = next(tags)
        self.assistants = {provider: each.for_user(user) for provider, each in assistants.items()}
        self.any = self.assistants[PROTOCOLS[0]]
        self.server, self.effects = server, effects
        self.threads = {}
        self.approved, self.removed = set(), set()

    def run(self, thread, turn, begin, cancel_at):
        events = itertools.count()

        def listen(event):
            if next(events) == cancel_at:
                raise CtrlC

        try:
            answer = begin(listen)
        except CtrlC:
            turn.status = self.any.threads.get(thread).status
            assert turn.status != "running"
            return
        turn.status = answer.status
        if answer.status != PAUSED:
            assert answer.status == ("failed" if turn.kind in FAILING_KINDS else "answered"), answer.text
            assert answer.status == "failed" or answer.text == f"Done {turn.tag}"
            turn.answer = answer.text

    def is_paused(self, thread):
        return thread in self.threads and self.threads[thread][-1].status == PAUSED

    @initialize(kind=st.sampled_from(NEED_APPROVAL))
    def begin(self, kind):
        self.ask("a", PROTOCOLS[0], "stamp", None)
        self.ask("a", PROTOCOLS[0], kind, None)

    @rule(thread=names, provider=providers, kind=st.sampled_from(KINDS), cancel_at=cancel_points)
    def ask(self, thread, provider, kind, cancel_at):
        asker, turn = self.assistants[provider], Turn(kind, next(tags))
        if self.is_paused(thread):
            assert "waiting for an approval" in asker.ask(turn.question, thread=thread).text
            return
        self.threads.setdefault(thread, []).append(turn)
        self.run(thread, turn, lambda on: asker.ask(turn.question, thread=thread, key=turn.tag, on_event=on), cancel_at)
        assert cancel_at is not None or (turn.status == PAUSED) == (kind in NEED_APPROVAL)

    @rule(thread=names, provider=providers, kind=st.sampled_from(FAILING_KINDS))
    def fail(self, thread, provider, kind):
        self.ask(thread, provider, kind, None)

    @rule(
        thread=names, provider=providers, kind=st.sampled_from(KINDS), cancel_at=st.integers(0, 6), again=st.booleans()
    )
    def cancel(self, thread, provider, kind, cancel_at, again):
        self.ask(thread, provider, kind, cancel_at)
        if again:
            self.ask_again(thread, provider, 0)

    @rule(thread=names, provider=providers, back=st.integers(0, 2))
    def ask_again(self, thread, provider, back):
        turns = self.threads.get(thread, [])
        if back >= len(turns) or not (turn := turns[-1 - back]).has_key:
            return
        asker, requests, before = self.assistants[provider], len(self.server.requests), turn.status
        if before == "cancelled" and back:
            with pytest.raises(UsageError, match="gone on since"):
                asker.ask(turn.question, thread=thread, key=turn.tag)
            return
        self.run(thread, turn, lambda on: asker.ask(turn.question, thread=thread, key=turn.tag), None)
        assert before == "cancelled" or (turn.status == before and not self.asked_about(turn, since=requests))

    def asked_about(self, turn, since):
        return any(request.question.startswith(turn.question) for request in self.server.requests[since:])

    @rule(thread=names, provider=providers, approve=st.booleans(), cancel_at=cancel_points)
    def decide(self, thread, provider, approve, cancel_at):
        asker = self.assistants[provider]
        if not self.is_paused(thread):
            with pytest.raises(UsageError, match="Nothing is waiting"):
                asker.approve(thread)
            return
        turn = self.threads[thread][-1]
        decision = careful_decision(self.effects, turn.tag) if approve else Decision("deny")
        if decision.action == "approve":
            self.approved.add(turn.tag)
        self.run(thread, turn, lambda on: asker.decide(thread, decision, on_event=on), cancel_at)
        assert decision.action == "deny" or turn.status != "answered" or done(self.effects)[turn.tag] == 1

    @rule(thread=names, at=st.none() | st.integers(1, 3))
    def fork(self, thread, at):
        copy, finished = "b" if thread == "a" else "a", [t for t in self.threads.get(thread, []) if t.status != PAUSED]
        if copy in self.threads or len(finished) < (at or 1):
            with pytest.raises(UsageError):
                self.any.threads.fork(thread, copy, turn=at)
            return
        self.any.threads.fork(thread, copy, turn=at)
        self.threads[copy] = [replace(turn, has_key=False) for turn in finished[:at]]

    @rule(thread=names)
    def undo(self, thread):
        if thread in self.threads:
            turn = self.threads[thread].pop()
            assert self.any.threads.undo(thread).text == turn.question
            self.removed.add(turn.tag)
            if not self.threads[thread]:
                del self.threads[thread]

    @rule(thread=names)
    def delete(self, thread):
        if thread in self.threads:
            self.any.threads.delete(thread)
            self.removed.update(turn.tag for turn in self.threads.pop(thread))

    @invariant()
    def every_turn_is_there_once(self):
        listed = {thread.name: thread.status for thread in self.any.threads.list()}
        assert listed == {name: turns[-1].status for name, turns in self.threads.items()}
        for name, turns in self.threads.items():
            for turn, stored in zip(turns, turns_of(self.any, name), strict=True):
                assert stored[0].text == turn.question
                assert turn.answer in (None, stored[-1].text)
            assert bool(self.any.pending(name)) == self.is_paused(name)

    @invariant()
    def no_provider_refused_a_history(self):
        assert self.server.refused == []

    @invariant()
    def nothing_ran_twice_or_unasked(self):
        effects = done(self.effects)
        assert set(effects.values()) <= {1}
        for turn in itertools.chain(*self.threads.values()):
            assert not effects[turn.tag] or turn.kind == "stamp" or turn.tag in self.approved

    @invariant()
    def what_was_removed_is_gone(self):
        assert errands.stray_checkpoints(self.any.database) == []
        for tag in self.removed - {turn.tag for turn in itertools.chain(*self.threads.values())}:
            assert self.any.threads.search(tag) == []
        self.removed.clear()

    def teardown(self):
        """Every history goes to a provider at least once."""
        for thread in self.threads:
            while self.is_paused(thread):
                self.decide(thread, PROTOCOLS[-1], approve=True, cancel_at=None)
            self.ask(thread, PROTOCOLS[-1], "chat", None)


def test_any_order_of_requests(model, effects, monkeypatch, either_database):
    model.script = errands.script
    assistants = {provider: errand_runner(effects, model=model.use(monkeypatch, provider)) for provider in PROTOCOLS}
    quick = settings(
        max_examples=5,
        stateful_step_count=20,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    try:
        machine = seed(either_database)(lambda: Conversations(assistants, model, effects))
        run_state_machine_as_test(machine, settings=quick)
    finally:
        for each in assistants.values():
            each.close()
