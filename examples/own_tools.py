"""An agent with your own tools and no others. It needs a general model: set a provider's key or GOFER_MODEL."""

from gofer import Assistant, read_only


@read_only
def add(a: float, b: float) -> float:
    """Adds two numbers."""
    return a + b


@read_only
def multiply(a: float, b: float) -> float:
    """Multiplies two numbers."""
    return a * b


@read_only
def divide(a: float, b: float) -> float:
    """Divides a by b."""
    return a / b


if __name__ == "__main__":
    with Assistant(tools=[add, multiply, divide], builtin_tools=False) as assistant:
        answer = assistant.ask("What is 15 multiplied by 7, then divided by 3?")
    for call in answer.calls:
        print(call.tool, call.args, "->", call.text)
    print(answer.text)
