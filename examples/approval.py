"""A tool with a side effect waits for your word. It needs a general model: set a provider's key or GOFER_MODEL."""

from gofer import Assistant, Decision


def order_pizza(topping: str) -> str:
    """Orders one pizza."""
    return f"Ordered one {topping} pizza."


with Assistant(tools=[order_pizza]) as assistant:
    answer = assistant.ask("Order me a mushroom pizza.")
    while answer.status == "needs_approval":
        decisions = {
            call.id: Decision("approve" if input(f"Run {call.tool} with {call.args}? [y/n] ") == "y" else "deny")
            for call in answer.pending
        }
        answer = assistant.decide(answer.thread, decisions)
print(answer.text)
