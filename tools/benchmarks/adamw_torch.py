"""Times a clip and a step beside PyTorch's fused AdamW, on the 148 tensors of GPT-2 in three sizes.

The two take turns in one process, and each turn starts with newly allocated gradients. On a
card, a turn starts with the card idle and lasts until it is idle again. The bytes are those of a
weight, its gradient and its state. PyTorch keeps its state in the type of the weights.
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
STATE_DTYPES = {
    "float32": ["float32"],
    "float16": ["float32"],
    "bfloat16": ["float32", "bfloat16", "int8"],
}


def gpt2_shapes(width: int, vocabulary: int, positions: int) -> list[tuple[int, ...]]:
    norm: list[tuple[int, ...]] = [(width,), (width,)]
    layer = 2 * norm
    for inputs, outputs in [(1, 3), (1, 1), (1, 4), (4, 1)]:
        layer += [(inputs * width, outputs * width), (outputs * width,)]
    return [(vocabulary, width), (positions, width), *(12 * layer), *norm]


def time_turn(
    parameters: list[torch.Tensor], gradients: list[torch.Tensor], step: Callable[[], object]
) -> tuple[float, float]:
    """Returns the seconds until the call has returned, and until its work is done."""
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = gradient.clone()
    synchronize = torch.cuda.synchronize if gradients[0].is_cuda else torch.cpu.synchronize
    synchronize()
    start = time.perf_counter()
    step()
    returned = time.perf_counter()
    synchronize()
    done = time.perf_counter()
    for parameter in parameters:
        parameter.grad = None
    return returned - start, done - start


def bytes_of_state(optimizer: torch.optim.Optimizer) -> int:
    return sum(each.nbytes for state in optimizer.state.values() for each in state.values())


def compare(
    gradients: list[torch.Tensor], turns: int, state_dtype: str, provider: int | None
) -> None:
    theirs = [torch.randn_like(gradient) for gradient in gradients]
    ours = [parameter.clone() for parameter in theirs]
    fused = torch.optim.AdamW(theirs, fused=True)
    kiln = kiln_compute.torch.AdamW(
        ours, max_grad_norm=1.0, state_dtype=getattr(torch, state_dtype), provider=provider
    )

    def clip_and_step() -> None:
        torch.nn.utils.clip_grad_norm_(theirs, 1.0)
        fused.step()

    rounds = [
        (*time_turn(theirs, gradients, clip_and_step), *time_turn(ours, gradients, kiln.step))
        for _ in range(WARM_UP_TURNS + turns)
    ][WARM_UP_TURNS:]
    count = sum(parameter.numel() for parameter in ours)
    size = 2 * ours[0].element_size() + bytes_of_state(kiln) / count
    _, their_time, our_call, our_time = (
        1e3 * statistics.median(column) for column in zip(*rounds, strict=True)
    )
    ratio = statistics.median(peer / own for _, peer, _, own in rounds)
    print(
        f"{count / 1e6:6.1f} million parameters, {state_dtype:>8} state, {size:5.2f} bytes each: "
        f"PyTorch {their_time:7.2f} ms, "
        f"Kiln {our_time:7.2f} ms ({our_call:.2f} in the call), {ratio:.2f} times as fast",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", type=int, help="an OpenCL CPU; by default the host")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--dtype", choices=["float32", "bfloat16", "float16"], default="float32")
    arguments = parser.parse_args()
    dtype = getattr(torch, arguments.dtype)
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    for width, vocabulary, positions, turns in MODELS:
        shapes = gpt2_shapes(width, vocabulary, positions)
        gradients = [torch.randn(shape, device=arguments.device, dtype=dtype) for shape in shapes]
        for state_dtype in STATE_DTYPES[arguments.dtype]:
            compare(gradients, turns, state_dtype, arguments.provider)


if __name__ == "__main__":
    main()
