"""Times a clip and a step beside PyTorch's fused AdamW, on the 148 tensors of GPT-2 in three sizes.

The two take turns in one process, and each turn starts with newly allocated gradients.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import torch

import kiln_compute.torch

# The width, the vocabulary, the positions, and the turns to time.
MODELS = [(32, 1024, 256, 300), (192, 8192, 256, 60), (768, 50257, 1024, 12)]
WARM_UP_TURNS = 3


def gpt2_shapes(width: int, vocabulary: int, positions: int) -> list[tuple[int, ...]]:
    norm: list[tuple[int, ...]] = [(width,), (width,)]
    layer = 2 * norm
    for inputs, outputs in [(1, 3), (1, 1), (1, 4), (4, 1)]:
        layer += [(inputs * width, outputs * width), (outputs * width,)]
    return [(vocabulary, width), (positions, width), *(12 * layer), *norm]


def time_turn(
    parameters: list[torch.Tensor], gradients: list[torch.Tensor], step: Callable[[], object]
) -> float:
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = gradient.clone()
    start = time.perf_counter()
    step()
    seconds = time.perf_counter() - start
    for parameter in parameters:
        parameter.grad = None
    return seconds


def compare(shapes: list[tuple[int, ...]], turns: int, provider: int | None) -> None:
    gradients = [torch.randn(shape) for shape in shapes]
    theirs = [torch.randn(shape) for shape in shapes]
    ours = [parameter.clone() for parameter in theirs]
    fused = torch.optim.AdamW(theirs, fused=True)
    kiln = kiln_compute.torch.AdamW(ours, max_grad_norm=1.0, provider=provider)

    def clip_and_step() -> None:
        torch.nn.utils.clip_grad_norm_(theirs, 1.0)
        fused.step()

    pairs = [
        (time_turn(theirs, gradients, clip_and_step), time_turn(ours, gradients, kiln.step))
        for _ in range(WARM_UP_TURNS + turns)
    ][WARM_UP_TURNS:]
    millions = sum(parameter.numel() for parameter in ours) / 1e6
    their_time, our_time = (1e3 * statistics.median(side) for side in zip(*pairs, strict=True))
    ratio = statistics.median(peer / own for peer, own in pairs)
    print(
        f"{millions:6.1f} million parameters: PyTorch {their_time:7.2f} ms, "
        f"Kiln {our_time:7.2f} ms, {ratio:.2f} times as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", type=int, help="an OpenCL CPU; by default the host")
    provider = parser.parse_args().provider
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    for width, vocabulary, positions, turns in MODELS:
        compare(gpt2_shapes(width, vocabulary, positions), turns, provider)


if __name__ == "__main__":
    main()
