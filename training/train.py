"""Trains the LoRA adapter on the folder that `training.generate` wrote. Run it again to resume."""

import argparse
import gzip
import hashlib
import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from random import Random

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import LlamaForCausalLM

Encoded = tuple[list[int], list[int]]
_IGNORED = -100
_SECONDS_BETWEEN_CHECKPOINTS = 60


class Adapted(nn.Module):
    """A frozen linear layer plus a trained change of low rank."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(nn.init.kaiming_uniform_(torch.empty(rank, frozen.in_features), a=math.sqrt(5)))
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, 1)
        narrow = rows @ self.down.bfloat16().T
        return self.frozen(rows).addmm_(narrow, self.up.bfloat16().T).unflatten(0, inputs.shape[:2])


def adapted_model(base: Path, rank: int) -> LlamaForCausalLM:
    # On sequences this short, a CPU runs plain attention several times faster than the fused kind.
    model = LlamaForCausalLM.from_pretrained(base, dtype=torch.bfloat16, attn_implementation="eager")
    model.requires_grad_(False)
    for name, layer in list(model.named_modules()):
        if name.endswith("_proj"):
            model.set_submodule(name, Adapted(layer, rank))
    for layer in model.model.layers:  # One compilation serves them all.
        layer.compile(dynamic=True)
    return model


def encode(path: Path, base: Path, end_token: int) -> list[Encoded]:
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    with gzip.open(path, "rt", encoding="utf-8") as file:
        prompts, replies = zip(*map(json.loads, file), strict=True)
    pairs = zip(tokenizer.encode_batch(prompts), tokenizer.encode_batch(replies), strict=True)
    return [(prompt.ids, [*reply.ids, end_token]) for prompt, reply in pairs]


def schedule(examples: list[Encoded], tokens: int, parts: int, seed: int) -> list[list[list[Encoded]]]:
    """The steps, each of `parts` batches.

    A batch holds examples of one length, so none of it is padding, and about `tokens` in all, so no core waits long.
    """
    batches: list[list[Encoded]] = []
    for length, group in groupby(sorted(examples, key=_length), _length):
        alike = list(group)
        count = math.ceil(len(alike) * length / tokens)
        batches += (batch for start in range(count) if len(batch := alike[start::count]) > 1)  # One would recompile.
    Random(seed).shuffle(batches)
    return [batches[start : start + parts] for start in range(0, len(batches), parts)]


def _length(example: Encoded) -> int:
    return len(example[0]) + len(example[1])


def loss_on(model: LlamaForCausalLM, batch: list[Encoded]) -> Tensor:
    """On the replies only, and summed, so that an example weighs the same in a batch of any size."""
    tokens = torch.tensor([[*prompt, *reply] for prompt, reply in batch])
    wanted = torch.tensor([[*[_IGNORED] * len(prompt), *reply][1:] for prompt, reply in batch])
    states = model.model(tokens[:, :-1], use_cache=False).last_hidden_state
    logits = model.lm_head(states[wanted != _IGNORED])
    return nn.functional.cross_entropy(logits.float(), wanted[wanted != _IGNORED], reduction="sum")


def train(options: argparse.Namespace) -> None:
    torch.manual_seed(options.seed)
    data, base = options.folder / "train.jsonl.gz", options.folder / "base"
    model = adapted_model(base, options.rank).train()
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    if options.start:
        earlier = np.load(options.start)
        start = {name: torch.from_numpy(earlier[name] * earlier[f"{name}.scale"]) for name in trained}
        model.load_state_dict(start, strict=False)
    optimizer = torch.optim.Muon(trained.values(), weight_decay=options.decay, adjust_lr_fn="match_rms_adamw")
    steps = schedule(encode(data, base, model.config.eos_token_id), options.tokens, options.parts, options.seed)

    # Named after the data and the options, so that a changed recipe never resumes from another's state.
    recipe = hashlib.sha256(gzip.decompress(data.read_bytes()) + repr(options).encode()).hexdigest()[:12]
    checkpoint, done = options.folder / f"checkpoint-{recipe}.pt", 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]
        print(f"resuming after step {done}", flush=True)

    def gradients(batch: list[Encoded]) -> tuple[Tensor, ...]:
        loss = loss_on(model, batch)
        losses.append(loss.detach() / len(batch))
        return torch.autograd.grad(loss, list(trained.values()))

    # One batch a core: these matrices are too small for several cores to share one well.
    torch.set_num_threads(1)
    # A sure network's tiny probabilities are denormal numbers, which a CPU is slow at.
    cores = ThreadPoolExecutor(options.parts, initializer=torch.set_flush_denormal, initargs=(True,))
    saved_at, losses = time.monotonic(), []
    gradients(max(steps[0], key=len))  # Compiles, which two threads may not do at once.
    for done, batches in enumerate(steps[done:], done + 1):  # noqa: B020
        share = done / len(steps)
        optimizer.param_groups[0]["lr"] = options.rate * min(share / 0.02, 1, (1 - share) / options.cooling)
        for weight, *parts in zip(trained.values(), *cores.map(gradients, batches), strict=True):
            weight.grad = sum(parts[1:], parts[0])
        nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        if done == len(steps) or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            print(f"step {done} of {len(steps)}: loss {torch.stack(losses).mean():.4f}", flush=True)
            partial = checkpoint.with_suffix(".partial")
            torch.save({"weights": trained, "optimizer": optimizer.state_dict(), "done": done}, partial)
            partial.replace(checkpoint)
            saved_at, losses = time.monotonic(), []

    np.savez(options.output, language=(options.folder / "language.json").read_text("utf-8"), **in_eight_bits(trained))


def in_eight_bits(weights: dict[str, Tensor]) -> dict[str, np.ndarray]:
    stored = {}
    for name, weight in weights.items():
        scale = weight.detach().abs().max().clamp(min=1e-9) / 127
        stored |= {name: (weight.detach() / scale).round().to(torch.int8).numpy(), f"{name}.scale": scale.numpy()}
    return stored


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--folder", type=Path, default=Path("training/out"))
    options.add_argument("--output", type=Path, default=Path("training/out/adapter.npz"))
    options.add_argument("--start", type=Path, help="an adapter to go on from")
    options.add_argument("--rank", type=int, default=32)
    options.add_argument("--rate", type=float, default=1e-3)
    options.add_argument("--cooling", type=float, default=0.7, help="the share of steps in which the rate falls to 0")
    options.add_argument("--decay", type=float, default=0.05)
    options.add_argument("--tokens", type=int, default=900, help="in a batch")
    options.add_argument("--parts", type=int, default=2, help="batches a step, each on a core of its own")
    options.add_argument("--seed", type=int, default=0)
    return options


if __name__ == "__main__":
    train(parser().parse_args())
