"""Trains the LoRA adapter on the folder that `training.generate` wrote. Run it again to resume."""

import argparse
import gzip
import hashlib
import json
import math
import time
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

    def __init__(self, frozen: nn.Linear, rank: int, dropout: float) -> None:
        super().__init__()
        self.frozen = frozen
        self.dropout = nn.Dropout(dropout)
        self.down = nn.Parameter(nn.init.kaiming_uniform_(torch.empty(rank, frozen.in_features), a=math.sqrt(5)))
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, 1)
        narrow = self.dropout(rows) @ self.down.bfloat16().T
        return self.frozen(rows).addmm_(narrow, self.up.bfloat16().T).unflatten(0, inputs.shape[:2])


def adapted_model(base: Path, rank: int, dropout: float) -> LlamaForCausalLM:
    # On sequences this short, a CPU runs plain attention several times faster than the fused kind.
    model = LlamaForCausalLM.from_pretrained(base, dtype=torch.bfloat16, attn_implementation="eager")
    model.requires_grad_(False)
    for name, layer in list(model.named_modules()):
        if name.endswith("_proj"):
            model.set_submodule(name, Adapted(layer, rank, dropout))
    return model


def encode(path: Path, base: Path, end_token: int) -> list[Encoded]:
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    with gzip.open(path, "rt", encoding="utf-8") as file:
        prompts, replies = zip(*map(json.loads, file), strict=True)
    pairs = zip(tokenizer.encode_batch(prompts), tokenizer.encode_batch(replies), strict=True)
    return [(prompt.ids, [*reply.ids, end_token]) for prompt, reply in pairs]


def batches(examples: list[Encoded], size: int, seed: int) -> list[list[Encoded]]:
    """Each holds examples of about one length, so that little of the work is padding."""
    ordered = sorted(examples, key=lambda example: len(example[0]) + len(example[1]))
    grouped = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    Random(seed).shuffle(grouped)
    return grouped


def loss_on(model: LlamaForCausalLM, batch: list[Encoded]) -> Tensor:
    """On the replies only. Padding is at the end, where causal attention never looks."""
    width = max(len(prompt) + len(reply) for prompt, reply in batch)
    tokens = torch.tensor([[*prompt, *reply, *[0] * width][:width] for prompt, reply in batch], device=model.device)
    labels = [[*[_IGNORED] * len(prompt), *reply, *[_IGNORED] * width][1:width] for prompt, reply in batch]
    wanted = torch.tensor(labels, device=model.device)
    states = model.model(tokens[:, :-1], use_cache=False).last_hidden_state
    logits = model.lm_head(states[wanted != _IGNORED])
    # Per example, not per token: in a batch of short replies each token would otherwise weigh more.
    return nn.functional.cross_entropy(logits.float(), wanted[wanted != _IGNORED], reduction="sum") / len(batch)


def train(options: argparse.Namespace) -> LlamaForCausalLM:
    torch.manual_seed(options.seed)
    data, base = options.folder / "train.jsonl.gz", options.folder / "base"
    model = adapted_model(base, options.rank, options.dropout).to(options.device).train()
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    if options.start:
        earlier = np.load(options.start)
        model.load_state_dict({name: torch.from_numpy(earlier[name]) for name in trained}, strict=False)
    optimizer = torch.optim.AdamW(trained.values(), betas=(0.9, 0.99), weight_decay=options.decay, fused=True)
    steps = batches(encode(data, base, model.config.eos_token_id), options.batch, options.seed)

    # Named after the data and the options, so that a changed recipe never resumes from another's state.
    recipe = hashlib.sha256(gzip.decompress(data.read_bytes()) + repr(options).encode()).hexdigest()[:12]
    checkpoint, done = options.folder / f"checkpoint-{recipe}.pt", 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]
        print(f"resuming after step {done}", flush=True)

    saved_at, losses = time.monotonic(), []
    for done, batch in enumerate(steps[done:], done + 1):  # noqa: B020
        share = done / len(steps)
        optimizer.param_groups[0]["lr"] = options.rate * min(share / 0.03, 1 - share)
        loss = loss_on(model, batch)
        loss.backward()
        nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
        if done == len(steps) or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            print(f"step {done} of {len(steps)}: loss {torch.stack(losses).mean():.4f}", flush=True)
            partial = checkpoint.with_suffix(".partial")
            torch.save({"weights": trained, "optimizer": optimizer.state_dict(), "done": done}, partial)
            partial.replace(checkpoint)
            saved_at, losses = time.monotonic(), []

    halves = {name: weight.detach().half().cpu().numpy() for name, weight in trained.items()}
    np.savez(options.output, language=(options.folder / "language.json").read_text("utf-8"), **halves)
    return model


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--folder", type=Path, default=Path("training/out"))
    options.add_argument("--output", type=Path, default=Path("training/out/adapter.npz"))
    options.add_argument("--start", type=Path, help="an adapter to go on from")
    options.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options.add_argument("--rank", type=int, default=16)
    options.add_argument("--rate", type=float, default=1.5e-3)
    options.add_argument("--dropout", type=float, default=0.0)
    options.add_argument("--decay", type=float, default=0.05)
    options.add_argument("--batch", type=int, default=24)
    options.add_argument("--seed", type=int, default=0)
    return options


if __name__ == "__main__":
    train(parser().parse_args())
