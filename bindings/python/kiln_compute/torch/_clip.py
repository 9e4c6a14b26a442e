import contextlib
from collections.abc import Iterable

import torch

from kiln_compute import _native
from kiln_compute.context import issue_warnings
from kiln_compute.errors import InvalidArgumentError, NotFiniteError
from kiln_compute.torch._devices import device_for
from kiln_compute.torch._memory import NORM_CODES, READER, TYPES, dense_copy, is_dense, is_plain


def is_native_norm(gradients: list[torch.Tensor], norm_type: float) -> bool:
    """Kiln has three norms, and sees a complex number as two real ones."""
    return norm_type == 2 or (
        norm_type in NORM_CODES and not any(each.is_complex() for each in gradients)
    )


def _kiln_can_clip(gradients: list[torch.Tensor], max_norm: float, norm_type: float) -> bool:
    places = {gradient.device for gradient in gradients}
    return (
        len(places) == 1
        and (gradients[0].is_cpu or (gradients[0].is_cuda and torch.version.hip is None))
        and all(is_plain(gradient) and gradient.dtype in TYPES for gradient in gradients)
        and max_norm >= 0
        and is_native_norm(gradients, norm_type)
    )


@torch.compiler.disable
def clip_grad_norm_(
    parameters: torch.Tensor | Iterable[torch.Tensor],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> torch.Tensor:
    """Scales gradients in place so that their norm is at most `max_norm`, as PyTorch's does.

    Returns the norm from before, as a float32. On a card it waits for that. What Kiln has no kernel
    for, such as float64, a norm of order 3 or several devices at once, goes to PyTorch's function.
    `AdamW(max_grad_norm=...)` is faster, since it does not write the gradients.
    """
    owners = [parameters] if isinstance(parameters, torch.Tensor) else list(parameters)
    gradients = [gradient for owner in owners if (gradient := owner.grad) is not None]
    max_norm, norm_type = float(max_norm), float(norm_type)
    if _kiln_can_clip(gradients, max_norm, norm_type):
        # Kiln refuses gradients that overlap, and has then changed nothing.
        with contextlib.suppress(InvalidArgumentError):
            return _clip(gradients, max_norm, norm_type, bool(error_if_nonfinite))
    return torch.nn.utils.clip_grad_norm_(owners, max_norm, norm_type, error_if_nonfinite, foreach)


def _clip(
    gradients: list[torch.Tensor], max_norm: float, norm_type: float, error_if_nonfinite: bool
) -> torch.Tensor:
    place = gradients[0].device
    device = device_for(place)
    with torch.no_grad():
        dense = [each if is_dense(each) else dense_copy(each) for each in gradients]
        clipping = (max_norm, 1.0, NORM_CODES[norm_type])
        try:
            norm = _native.clip(device, READER, dense, clipping, error_if_nonfinite)
        except NotFiniteError:
            raise NotFiniteError(
                f"The total norm of order {norm_type} for gradients from `parameters` is "
                "non-finite, so it cannot be clipped. To disable this error and scale the "
                "gradients by the non-finite norm anyway, set `error_if_nonfinite=False`"
            ) from None
        for gradient, clipped in zip(gradients, dense, strict=True):
            if clipped is not gradient:
                gradient.copy_(clipped)
    torch.autograd.graph.increment_version(gradients)
    issue_warnings(device)
    return torch.tensor(norm, dtype=torch.float32, device=place)
