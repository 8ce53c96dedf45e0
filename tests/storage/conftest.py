from agent.conftest import assistant, model, services  # noqa: F401
