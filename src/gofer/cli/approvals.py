"""Asks the user about calls that need approval, on the terminal even when stdin is a pipe."""

import json
import sys
from collections.abc import Callable, Sequence

from gofer.cli.output import note, revealed
from gofer.errors import UsageError
from gofer.events import Decision, Json, PendingCall
from gofer.text import signature


def read_arguments(text: str) -> Json:
    try:
        args = json.loads(text)
    except ValueError:
        args = None
    if not isinstance(args, dict):
        raise UsageError('The arguments must be a JSON object, such as {"place": "Oslo"}.')
    return args


def ask_for_decisions(pending: Sequence[PendingCall]) -> dict[str, Decision]:
    """Empty if there is no keyboard, or the user leaves with Ctrl-D. The calls then keep waiting."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.input import create_input
    from prompt_toolkit.output import create_output

    try:
        with open("CONIN$" if sys.platform == "win32" else "/dev/tty", encoding="utf-8") as keyboard:  # noqa: PTH123
            if sys.platform != "win32":
                import termios

                termios.tcflush(keyboard, termios.TCIFLUSH)  # Keys typed before the call was shown do not approve it.
            session: PromptSession[str] = PromptSession(
                input=create_input(keyboard), output=create_output(always_prefer_tty=True)
            )
            return {call.id: _ask(call, lambda ask, text: session.prompt(ask, default=text)) for call in pending}
    except (OSError, EOFError):
        return {}


def _ask(call: PendingCall, prompt: Callable[[str, str], str]) -> Decision:
    note(revealed(f"{call.specialist or 'The model'} wants to run:\n  {signature(call.tool, call.args)}\n{call.why}"))
    choices = f"[y]es, [n]o, [e]dit{', [a]lways' if call.can_always_allow else ''}? "
    while True:
        match prompt(choices, "").strip().lower():
            case "y" | "yes":
                return Decision("approve")
            case "a" | "always" if call.can_always_allow:
                return Decision("always")
            case "n" | "no":
                return Decision("deny", reason=prompt("Reason (optional): ", ""))
            case "e" | "edit":
                edited = prompt("Arguments: ", revealed(json.dumps(call.args, ensure_ascii=False)))
                try:
                    return Decision("approve", read_arguments(edited))
                except UsageError as error:
                    note(str(error))
