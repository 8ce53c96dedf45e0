"""The main agent hands a task to a specialist. It needs a general model: set a provider's key or GOFER_MODEL."""

from gofer import Assistant, Specialist

bookkeeper = Specialist(
    name="bookkeeper",
    description="Works out bills, tips and splits.",
    prompt="You are a careful bookkeeper. Use the calculator for every step.",
    tools=("calculate",),
)

with Assistant(specialists=(bookkeeper,)) as assistant:
    answer = assistant.ask("Have the bookkeeper split an 84 dollar bill with a 20% tip among four.")
for call in answer.calls:
    print(f"{call.specialist or 'gofer'} called {call.tool}: {call.text}")
print(answer.text)
