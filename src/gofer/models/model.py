"""`Model`: asks any chat model for one whole reply. This is gofer's only retry layer."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from anyio import to_thread
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage

from gofer.errors import GoferError, ModelError
from gofer.events import Json, Notice, Usage
from gofer.models import failures, history
from gofer.models.calls import calls_in_text, read_calls
from gofer.models.connection import Connection
from gofer.models.draft import Draft
from gofer.models.failures import Failure
from gofer.models.narrator import Narrator
from gofer.models.prices import Meter
from gofer.models.providers import connect
from gofer.models.spec import Spec, compatible_url
from gofer.progress import report
from gofer.settings import Settings
from gofer.text import clean

_CHARACTERS_A_TOKEN = 4
_FIRST_WAIT_SECONDS = 0.5
_NOT_WHOLE = {"cut off": failures.CUT_OFF, "too long": failures.TOO_LONG, "context full": failures.CONTEXT_FULL}
_POCKET_MARKS = ("results_answer", "declined", "inferences")


@dataclass(frozen=True)
class Reply:
    message: AIMessage
    """The same shape from every provider: plain text, strictly read calls, and ids of gofer's own."""
    usage: Usage
    inferences: int


class Model:
    """Cheap to construct: the client is built on first use. Many turns on one event loop can share it."""

    def __init__(self, source: str | BaseChatModel, settings: Settings) -> None:
        if isinstance(source, str):
            self._spec = Spec.parse(source)
            if self._spec.provider == "compatible":
                compatible_url(settings)
            self._connect = partial(connect, self._spec, settings)
        else:
            self._spec = _describe(source)
            self._connect = partial(Connection, source)
        self._limits = settings.limits
        self._opening: asyncio.Task[tuple[Connection, Meter]] | None = None
        self.spec = str(self._spec)
        self.general = self._spec.provider != "pocket"
        self.window_tokens = settings.limits.window_tokens
        if context := self._spec.context_tokens:  # The rest is for the prompt, the tools and the current turn.
            self.window_tokens = min(self.window_tokens, context // 3)

    async def reply(self, messages: Sequence[BaseMessage], tools: Sequence[Json]) -> Reply:
        """Reports text as it arrives. A `ModelError` from here has the `usage` and `inferences` that were spent."""
        connection, meter = await self._open()
        sent = history.for_provider(messages, self.spec) if self.general else list(messages)
        if self._spec.provider == "ollama":
            self._warn_if_long(sent, tools)
        narrator = Narrator()
        usage, inferences, retries = Usage(), 0, 0
        while True:
            draft = Draft()
            outcome = await self._attempt(connection, sent, tools, draft, narrator)
            # A stream that broke off has no count. That must not make the whole turn's cost unknown.
            if draft.tokens or isinstance(outcome, AIMessage):
                usage += await meter.usage(draft.tokens)
            if draft.started:
                inferences += draft.metadata.get("inferences", 1)
            if isinstance(outcome, AIMessage):
                return Reply(outcome, usage, inferences)
            failure = self._within_limits(outcome, retries)
            if not failure.transient:
                narrator.withdraw()
                error = failure.kind(f"{self.spec} {failure.cause}. {failure.fix}")
                vars(error).update(usage=usage, inferences=inferences)
                raise error
            retries += 1
            await self._wait(failure, retries)

    async def aclose(self) -> None:
        opening, self._opening = self._opening, None
        if opening and not opening.cancel() and not _has_failed(opening):
            await opening.result()[0].resources.aclose()

    async def _open(self) -> tuple[Connection, Meter]:
        if self._opening is None or _has_failed(self._opening):
            self._opening = asyncio.create_task(self._open_once())
        # Shielded, because other turns may be waiting for the same connection.
        return await asyncio.shield(self._opening)

    async def _open_once(self) -> tuple[Connection, Meter]:
        try:
            # Unlike asyncio's threads, this one does not keep the process alive for the rest of a download.
            connection = await to_thread.run_sync(self._connect, abandon_on_cancel=True)
        except GoferError:
            raise
        except Exception as error:
            raise ModelError(f"{self.spec} could not be set up: {failures.one_line(str(error))}.") from None
        return connection, Meter(self._spec, connection.url)

    async def _attempt(
        self, connection: Connection, sent: list[BaseMessage], tools: Sequence[Json], draft: Draft, narrator: Narrator
    ) -> AIMessage | Failure:
        narrator.begin()
        # A model in this process cannot go missing, and may first have a download or a long prompt to get through.
        seconds = None if self._spec.provider in ("pocket", "local") else self._limits.model_seconds
        silence = asyncio.timeout(seconds)
        try:
            chat = connection.with_tools(tools)
            if not self.general:
                return self._pocket_message(await chat.ainvoke(sent), draft, narrator)
            async with silence:
                async for chunk in chat.astream(sent):
                    narrator.add(*draft.add(chunk))
                    if seconds:
                        silence.reschedule(asyncio.get_running_loop().time() + seconds)
        except GoferError:
            narrator.withdraw()
            raise
        except Exception as error:
            if seconds and silence.expired():
                return failures.silent(seconds)
            attached = history.has_attachments(sent)
            return failures.explain(error, self._spec, connection, started=draft.started, attached=attached)
        return self._general_message(draft, tools, narrator)

    def _general_message(self, draft: Draft, tools: Sequence[Json], narrator: Narrator) -> AIMessage | Failure:
        if failure := _NOT_WHOLE.get(draft.ending):
            return failure
        if draft.ending == "refused":
            narrator.withdraw()
            narrator.add(draft.refusal.strip() or f"{self.spec} declined to answer.")
            return AIMessage(narrator.end(), response_metadata={"declined": True})
        text = narrator.end()
        if not draft.calls and self._spec.provider not in ("openai", "anthropic", "google"):
            draft.calls = calls_in_text(text, tools)
            if draft.calls:
                narrator.withdraw()
                text = ""
        if not text and not draft.calls:
            return failures.EMPTY
        valid, invalid = read_calls(draft.calls)
        native = history.native_part(draft, self.spec)
        extras = {"native": native} if native else {}
        return AIMessage(text, tool_calls=valid, invalid_tool_calls=invalid, additional_kwargs=extras)

    def _pocket_message(self, message: AIMessage, draft: Draft, narrator: Narrator) -> AIMessage:
        text, _ = draft.add(message)
        if not draft.calls:  # Beside calls, the text belongs after their results.
            narrator.add(text)
            narrator.end()
        valid, invalid = read_calls(draft.calls)
        marks = {name: draft.metadata[name] for name in _POCKET_MARKS if name in draft.metadata}
        return AIMessage(clean(text), tool_calls=valid, invalid_tool_calls=invalid, response_metadata=marks)

    def _warn_if_long(self, sent: Sequence[BaseMessage], tools: Sequence[Json]) -> None:
        tokens = (sum(len(message.text) for message in sent) + len(str(tools))) // _CHARACTERS_A_TOKEN
        if (context := self._spec.context_tokens) and tokens > context:
            problem = f"This request has about {tokens:,} tokens, and Ollama silently drops what is over its context"
            report(Notice(f"{problem} ({context:,}). Set OLLAMA_CONTEXT_LENGTH higher, for both Ollama and gofer."))

    def _within_limits(self, failure: Failure, retries: int) -> Failure:
        """The same failure, made final if no further attempt is allowed."""
        if failure.retry_after and failure.retry_after > self._limits.retry_wait_seconds:
            fix = f"It asks for a wait of {failure.retry_after:.0f} s. Try again then, or choose another model with -m."
            return replace(failure, transient=False, fix=fix)
        return replace(failure, transient=False) if retries >= self._limits.retries else failure

    async def _wait(self, failure: Failure, retry: int) -> None:
        backoff = min(_FIRST_WAIT_SECONDS * 2 ** (retry - 1) * random.uniform(0.75, 1), self._limits.retry_wait_seconds)
        seconds = backoff if failure.retry_after is None else failure.retry_after
        report(Notice(f"{self.spec} {failure.cause}. Retry {retry} of {self._limits.retries} in {seconds:.1f} s."))
        await asyncio.sleep(seconds)


def _has_failed(task: asyncio.Task[tuple[Connection, Meter]]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)


def _describe(chat: BaseChatModel) -> Spec:
    """A spec for the user's own model, from what LangChain tells tracers about it."""
    if chat._llm_type == "pocket":
        return Spec("pocket")
    described = chat._get_ls_params()
    if name := described.get("ls_model_name"):
        return Spec(described.get("ls_provider", type(chat).__name__).removesuffix("_genai"), name)
    return Spec(type(chat).__name__)
