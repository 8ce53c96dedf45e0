"""The embedded model: a small tuned network that only chooses calls to the built-in tools.

A turn passes through `history` (what the network sees), `network` (its reply, in the `language`)
and `plan` (the checks).
"""

from gofer.models.pocket.chat import Pocket

__all__ = ["Pocket"]
