"""Everything that pocket ever says. It chooses among these and writes no prose of its own."""

_SKILLS = (
    "sums and units, weather, time, currencies, share prices, definitions, web searches, reading a page, "
    "and remembering facts"
)
_MORE = "For anything else, run `gofer -m local` or set ANTHROPIC_API_KEY or OPENAI_API_KEY."

CANNOT = f"The built-in model cannot do that. It does {_SKILLS}.\n{_MORE}"
UNSURE = f"I am not sure what you mean, and will not guess. Try other words: I do {_SKILLS}.\n{_MORE}"
TOO_LONG = f"That is too long for the built-in model, which takes a sentence or two.\n{_MORE}"
NO_NUMBER = "I have no earlier result to work from. Which number do you mean?"

SMALL_TALK = {
    "hello": "Hello! What can I work out or look up for you?",
    "thanks": "You're welcome.",
    "bye": "Goodbye.",
    "help": f'I do {_SKILLS}. Try "15% of 80" or "will it rain in Oslo tomorrow?".\n{_MORE}',
    "who": f"I am gofer, a program that runs on this computer. With my small built-in model I do {_SKILLS}.",
    "fine": "All is well here. What can I do for you?",
    "ok": "All right.",
    "sorry": f"Sorry about that. Try saying it another way.\n{_MORE}",
}
QUESTIONS = {
    "sum": "What should I work out? Give me the numbers too.",
    "unit": "How much, and from which unit to which?",
    "currency": "From which currency to which?",
    "word": "Which word?",
    "company": "Which company?",
    "place": "Which place?",
    "url": "What is the page's address?",
    "query": "What should I search for?",
    "fact": "Which fact do you mean?",
}


def left_out(part: str) -> str:
    return f'I left out "{part}", which the built-in model cannot do.\n{_MORE}'


def unused_number(number: str) -> str:
    return f"I cannot tell what part {number} plays, so I will not guess. Try writing it as a sum.\n{_MORE}"


def unknown_currency(name: str) -> str:
    return f'I know no currency called "{name}". {QUESTIONS["currency"]}'
