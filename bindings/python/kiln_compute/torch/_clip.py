import contextlib
import math
import types
import warnings
from collections.abc import Iterable

import torch

from kiln_compute import _native
from kiln_compute.context import issue_warnings
from kiln_compute.errors import InvalidArgumentError, KilnWarning, NotFiniteError
from kiln_compute.torch._devices import device_for, with_room
from kiln_compute.torch._memory import READER, dense_copy, has_kernel, is_dense
from kiln_compute.torch._settings import FAIL, NORM_CODES, PROPAGATE


def is_native_norm(order: float, has_complex: bool) -> bool:
    """Kiln has three norms, and sees a complex number as two real ones."""
    return order == 2 or (order in NORM_CODES and not has_complex)


def measure(device: _native.Device, gradients: list[torch.Tensor], order: float) -> torch.Tensor:
    """Returns the norm of dense gradients, on their device."""
    norm = torch.empty((), dtype=torch.float32, device=gradients[0].device)
    clipping = (math.inf, NORM_CODES[order], PROPAGATE, [None, None, None, norm])
    with_room(lambda: _native.measure(device, READER, gradients, clipping))
    return norm


def _kiln_can_clip(gradients: list[torch.Tensor], max_norm: float, order: float) -> bool:
    return (
        len({gradient.device for gradient in gradients}) == 1
        and all(map(has_kernel, gradients))
        and max_norm >= 0
        and is_native_norm(order, any(each.is_complex() for each in gradients))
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

    Returns the norm from before, as a float32. What Kiln has no kernel for, such as float64, a
    DTensor, a norm of order 3 or several devices at once, goes to PyTorch's function.
    `AdamW(max_grad_norm=...)` is faster, since it does not write the gradients.
    """
    owners = [parameters] if isinstance(parameters, torch.Tensor) else list(parameters)
    if not owners and isinstance(parameters, types.GeneratorType):
        # PyTorch warns of this.
        return torch.nn.utils.clip_grad_norm_(parameters, max_norm)
    gradients = [gradient for owner in owners if (gradient := owner.grad) is not None]
    max_norm, norm_type = float(max_norm), float(norm_type)
    if max_norm == 0:
        warnings.warn("max_norm is 0, so every gradient becomes 0", KilnWarning, stacklevel=3)
    if _kiln_can_clip(gradients, max_norm, norm_type):
        # Kiln refuses gradients that overlap, and has then changed nothing.
        with contextlib.suppress(InvalidArgumentError):
            return _clip(gradients, max_norm, norm_type, bool(error_if_nonfinite))
    return torch.nn.utils.clip_grad_norm_(owners, max_norm, norm_type, error_if_nonfinite, foreach)


def _clip(
    gradients: list[torch.Tensor], max_norm: float, order: float, error_if_nonfinite: bool
) -> torch.Tensor:
    place = gradients[0].device
    device = device_for(place)
    norm = torch.empty((), dtype=torch.float32, device=place)
    on_nonfinite = FAIL if error_if_nonfinite else PROPAGATE
    clipping = (max_norm, NORM_CODES[order], on_nonfinite, [None, None, None, norm])
    with torch.no_grad():
        dense = [each if is_dense(each) else dense_copy(each) for each in gradients]
        try:
            with_room(lambda: _native.clip(device, READER, dense, clipping))
        except NotFiniteError:
            raise NotFiniteError(
                f"The total norm of order {order} for gradients from `parameters` is "
                "non-finite, so it cannot be clipped. To disable this error and scale the "
                "gradients by the non-finite norm anyway, set `error_if_nonfinite=False`"
            ) from None
        for gradient, clipped in zip(gradients, dense, strict=True):
            if clipped is not gradient:
                gradient.copy_(clipped)
    torch.autograd.graph.increment_version(gradients)
    issue_warnings(device)
    return norm
