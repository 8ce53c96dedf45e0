"""Turns text into vectors whose dot product says how alike two meanings are: all-MiniLM-L6-v2, in ONNX."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from gofer import downloads
from gofer.errors import DownloadError
from gofer.events import Notice
from gofer.progress import report

Embed = Callable[[str], bytes | None]

_REPO = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER = ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0")
_WEIGHTS = ("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1")
_MOST_TOKENS = 256
_SECONDS_BEFORE_RETRY = 300
_MOST_VECTORS_KEPT = 256


class _Model:
    def __init__(self) -> None:
        tokenizer, weights = (
            downloads.fetch(_REPO, name, revision=_REVISION, sha256=sha256) for name, sha256 in (_TOKENIZER, _WEIGHTS)
        )
        from tokenizers import Tokenizer, Truncation

        editable = Tokenizer.from_file(tokenizer)
        editable.padding, editable.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = editable.compile()
        self._session = _open_onnx(weights)
        self.embed = lru_cache(_MOST_VECTORS_KEPT)(self._embed)

    def _embed(self, text: str) -> bytes:
        # One text a run: in a quantized model, the rest of a batch would change its vector.
        import numpy as np

        # A token is seldom longer than this, and the tokenizer would read all of a long text before cutting it.
        ids = np.array([self._tokenizer.encode(text[: _MOST_TOKENS * 16]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return bytes((mean / np.linalg.norm(mean)).astype("<f4").tobytes())


def _open_onnx(weights: Path) -> Any:
    if sys.version_info >= (3, 15):  # onnxruntime is not built for it. ONNX's own evaluator agrees, but is slow.
        import onnx
        from onnx.reference import ReferenceEvaluator

        return ReferenceEvaluator(onnx.version_converter.convert_version(onnx.load(weights), 21))
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # More threads spin between calls, and take cores from the chat model.
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


class Embedder:
    """Loads the model at first use. Without the model there are no vectors, and nothing else fails."""

    def __init__(self) -> None:
        self._model: _Model | None = None
        self._loading = threading.Lock()
        self._retry_at = 0.0

    def embed(self, text: str) -> bytes | None:
        with self._loading:
            if self._model is None and time.monotonic() >= self._retry_at:
                try:
                    self._model = _Model()
                except DownloadError as error:
                    self._retry_at = time.monotonic() + _SECONDS_BEFORE_RETRY
                    report(Notice(f"Memory is searched by keywords alone for now. {error}"))
        return self._model.embed(text) if self._model else None


SHARED_EMBEDDER = Embedder()


class Vectors:
    def __init__(self, vectors: Sequence[bytes]) -> None:
        import numpy as np

        self._matrix = np.frombuffer(b"".join(vectors), dtype="<f4").reshape(len(vectors), -1)

    def nearest(self, vector: bytes, count: int) -> list[tuple[float, int]]:
        """The similarity and the position of each, nearest first."""
        import numpy as np

        # Not `@`: BLAS starts threads for this, which on a busy machine cost more than they save.
        similarities = np.einsum("ij,j->i", self._matrix, np.frombuffer(vector, dtype="<f4"))
        return [(float(similarities[row]), int(row)) for row in (-similarities).argsort()[:count]]


def similarity(embed: Embed, one: str, other: str) -> float:
    """Zero where the model cannot be had."""
    first, second = embed(one), embed(other)
    return Vectors([first]).nearest(second, 1)[0][0] if first and second else 0
