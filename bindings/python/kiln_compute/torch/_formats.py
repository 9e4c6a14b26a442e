"""Between floats and the bits that the kernels keep. docs/optim.md describes the formats."""

import torch

from kiln_compute.torch._memory import in_memory_order

BLOCK = 16


def scale_count(count: int) -> int:
    return 2 * -(-count // BLOCK)


def joined(weights: torch.Tensor, further_bits: torch.Tensor) -> torch.Tensor:
    """Returns the float32 master of bfloat16 weights."""
    low = further_bits.int().mul_(256 if further_bits.dtype is torch.int8 else 1)
    bits = weights.float().view(torch.int32).add_(low.masked_fill_(weights == 0, 0))
    return bits.view(torch.float32).where(weights.isfinite(), weights)


def split(master: torch.Tensor, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns the bfloat16 weights of a float32 master, and their further bits in this type."""
    bits = master.where(~master.isnan(), torch.nan).view(torch.int32)
    dropped = 8 if dtype is torch.int8 else 0
    bits = (bits + (1 << dropped >> 1)) >> dropped
    weights = ((bits << dropped) + 0x8000) >> 16
    return weights.short().view(torch.bfloat16), bits.to(dtype)


def _floors(scales: torch.Tensor, is_second: bool, count: int) -> torch.Tensor:
    floors = (8 * (scales.short() & 0xFF) + 8 - (256 if is_second else 128)).clamp_(min=0)
    return floors.repeat_interleave(BLOCK)[:count]


def decoded(codes: torch.Tensor, scales: torch.Tensor, is_second: bool) -> torch.Tensor:
    """Returns a dense int8 moment as bfloat16, which holds each of its values exactly."""
    flat = in_memory_order(codes).short()
    floors = _floors(scales[int(is_second) :: 2], is_second, codes.numel())
    if is_second:
        bits = ((flat & 0xFF) + floors) << 4
    else:
        steps = flat & 0x7F
        bits = ((steps + floors) << 4).masked_fill_(steps == 0, 0) | (flat & -0x8000)
    return bits.view(torch.bfloat16).as_strided(codes.shape, codes.stride())


def encode(
    moment: torch.Tensor, codes: torch.Tensor, scales: torch.Tensor, is_second: bool
) -> None:
    """Fills dense codes, and their half of the scales, with the values nearest to the moment."""
    count = codes.numel()
    values = torch.empty_like(codes, dtype=torch.float32).copy_(moment)
    bits = in_memory_order(values.where(~values.isnan(), torch.nan)).view(torch.int32)
    steps = (((bits & 0x7FFFFFFF) + (1 << 19)) >> 20).short()
    padded = torch.nn.functional.pad(steps, (0, -count % BLOCK))
    own_scales = scales[int(is_second) :: 2].copy_(padded.view(-1, BLOCK).amax(dim=1) >> 3)
    above = (steps - _floors(own_scales, is_second, count)).clamp_(min=0)
    in_memory_order(codes).copy_(above if is_second else above.where(bits >= 0, above - 128))
