"""Builds the model that llama.cpp runs: the published base weights plus our adapter, as one 8-bit GGUF."""

from __future__ import annotations

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gofer import downloads

if TYPE_CHECKING:
    from collections.abc import Iterator

    import numpy as np
    from gguf import GGUFWriter
    from numpy.typing import NDArray

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
CHECKSUMS = {
    "config.json": "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "model.safetensors": "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
}
ADAPTER = Path(__file__).with_name("adapter.npz")


def base_file(name: str) -> Path:
    return downloads.fetch(BASE, name, revision=REVISION, sha256=CHECKSUMS[name])


def merged_model(adapter: Path | None = ADAPTER) -> Path:
    """Downloads and builds on first use. With no adapter it is the base model."""
    version = f"{zlib.crc32(adapter.read_bytes()):08x}" if adapter else "base"
    path = downloads.models_folder() / "pocket" / f"{version}.gguf"
    if not path.exists():
        with downloads.producing(path) as scratch:
            if not path.exists():
                _write(scratch / path.name, adapter)
                (scratch / path.name).replace(path)
                _drop_old_merges(path.parent)
    return path


def _drop_old_merges(folder: Path) -> None:
    """The one before the newest stays, for a second install of gofer that shares the cache."""
    for old in sorted(folder.glob("????????.gguf"), key=lambda path: path.stat().st_mtime)[:-2]:
        with suppress(OSError):  # Windows keeps a file that is in use.
            old.unlink()


def _write(path: Path, adapter: Path | None) -> None:
    import gguf
    import numpy as np

    config = json.loads(base_file("config.json").read_bytes())
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(path, "llama", use_temp_file=True)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, config["eos_token_id"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    changes = dict(np.load(adapter)) if adapter else {}
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for layer, stored in _base_weights():
        name = f"{names.get_name(layer)}.weight"
        if stored.ndim == 1:
            writer.add_tensor(name, _widen(stored))
            continue
        if layer.endswith("embed_tokens"):  # A fifth of the model: in one piece it would double the peak memory.
            packed = np.concatenate([gguf.quantize(_widen(rows), eight_bit) for rows in np.array_split(stored, 32)])
        else:
            weight = _widen(stored)
            if changes:
                up, down = (changes[f"{layer}.{part}"] * changes[f"{layer}.{part}.scale"] for part in ("up", "down"))
                weight += up @ down
            if layer.endswith(("q_proj", "k_proj")):
                weight = _interleave(weight, heads if layer.endswith("q_proj") else shared_heads)
            packed = gguf.quantize(weight, eight_bit)
        writer.add_tensor(name, packed, raw_dtype=eight_bit)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: GGUFWriter, end_token: int) -> None:
    from gguf import TokenType

    tokenizer = json.loads(base_file("tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in special else TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_eos_token_id(end_token)
    writer.add_add_bos_token(False)


def _base_weights() -> Iterator[tuple[str, NDArray[np.uint16]]]:
    """Each layer's bfloat16 bits. The safetensors library cannot hand that type to numpy."""
    import numpy as np

    with base_file("model.safetensors").open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        data_start = file.tell()
        for name, tensor in header.items():
            start, end = tensor["data_offsets"]
            file.seek(data_start + start)
            yield name.removesuffix(".weight"), np.frombuffer(file.read(end - start), "<u2").reshape(tensor["shape"])


def _widen(bfloat16: NDArray[np.uint16]) -> NDArray[np.float32]:
    widened: NDArray[np.float32] = (bfloat16.astype("u4") << 16).view("f4")
    return widened


def _interleave(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows together, where the published weights pair a head's two halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
