"""Fine-tunes a pretrained language model with each kind of state, and prints its held-out loss.

The text is the language reference that comes with Python. Every run has the same batches, no
dropout, clipping to 1, and a rate that falls in a line to 0.
"""

import argparse
from pydoc_data.topics import topics
from typing import Any

import torch
import transformers

import kiln_compute.torch

ROWS, TOKENS = 4, 64
HELD_OUT_BATCHES = 40

# The type of the weights, and Kiln's state_dtype or None for PyTorch's class.
RUNS = {
    "PyTorch, float32": (torch.float32, None),
    "PyTorch, bfloat16": (torch.bfloat16, None),
    "Kiln, bfloat16 with float32 state": (torch.bfloat16, torch.float32),
    "Kiln, bfloat16 with bfloat16 state": (torch.bfloat16, torch.bfloat16),
    "Kiln, bfloat16 with int8 state": (torch.bfloat16, torch.int8),
}


def batches_for(name: str) -> torch.Tensor:
    # Some topics contain others, and no paragraph may be on both sides.
    paragraphs = dict.fromkeys(each for topic in topics.values() for each in topic.split("\n\n"))
    text = "\n".join(" ".join(each.split()) for each in paragraphs)
    tokens = transformers.AutoTokenizer.from_pretrained(name)(text, verbose=False).input_ids
    count = len(tokens) // (ROWS * TOKENS) * ROWS
    rows = torch.tensor(tokens[: count * TOKENS]).view(count, TOKENS)
    order = torch.randperm(count, generator=torch.Generator().manual_seed(0))
    return rows[order].view(-1, ROWS, TOKENS)


@torch.no_grad()
def mean_loss(model: Any, batches: torch.Tensor) -> float:
    return sum(float(model(batch, labels=batch).loss) for batch in batches) / len(batches)


def train(model: Any, batches: torch.Tensor, steps: int, lr: float, state_dtype: Any) -> None:
    if state_dtype is None:
        optimizer = torch.optim.AdamW(model.parameters(), lr, fused=True)
    else:
        optimizer = kiln_compute.torch.AdamW(
            model.parameters(), lr, max_grad_norm=1.0, state_dtype=state_dtype
        )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for step in range(steps):
        batch = batches[step % len(batches)]
        optimizer.zero_grad()
        model(batch, labels=batch).loss.backward()
        if state_dtype is None:
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="distilbert/distilgpt2", help="a hub's name, or a folder"
    )
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--lr", type=float, default=5e-5)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    batches = batches_for(arguments.model).to(arguments.device)
    held_out, training = batches[:HELD_OUT_BATCHES], batches[HELD_OUT_BATCHES:]
    for title, (dtype, state_dtype) in RUNS.items():
        model = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype=dtype)
        model.to(arguments.device).eval()
        before = mean_loss(model, held_out)
        train(model, training, arguments.steps, arguments.lr, state_dtype)
        print(f"{title:>35}: from {before:.4f} to {mean_loss(model, held_out):.4f}", flush=True)


if __name__ == "__main__":
    main()
