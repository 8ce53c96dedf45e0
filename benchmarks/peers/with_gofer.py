"""gofer as a library, with all its built-in tools."""

from turn import FOLDER, QUESTION, URL, run

from gofer import Assistant

with Assistant("compatible:m", base_url=URL, home=f"{FOLDER}/library", offline=True) as assistant:
    run(lambda thread: assistant.ask(QUESTION, thread=thread).text)
