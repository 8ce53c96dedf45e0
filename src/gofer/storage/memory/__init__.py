"""Long-term memory.

`store` keeps the facts and `index` holds a copy for searching. `statements` reads what a fact says and `questions`
what is asked, in the terms of `vocabulary`. `meaning` judges what terms cannot. `earlier` searches the current
thread's transcript.
"""

from gofer.storage.memory.index import Fact
from gofer.storage.memory.store import Memory, Remembered

__all__ = ["Fact", "Memory", "Remembered"]
