"""Choosing and calling models. A provider's SDK is imported only when its model is first used."""

from gofer.models.model import Model, Reply
from gofer.models.spec import choose_spec

__all__ = ["Model", "Reply", "choose_spec"]
