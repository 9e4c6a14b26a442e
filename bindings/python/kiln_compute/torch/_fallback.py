"""PyTorch's own update, for a parameter that Kiln has no kernel for."""

import torch
from torch.optim.adamw import adamw

from kiln_compute.torch._memory import is_dense, local_part
from kiln_compute.torch._settings import Hyperparameters
from kiln_compute.torch._state import (
    MOMENTS,
    State,
    master_of,
    moment_of,
    replace,
    require_whole,
    spread_like,
    wide_type,
)


def _conform(parameter: torch.Tensor, state: State, keys: list[str], place: torch.device) -> None:
    """Gives the state PyTorch's form, whichever class made it."""
    require_whole(state)
    entries = {"step": torch.as_tensor(state.get("step", 0.0), device=place)}
    for key in keys:
        if key not in state:
            entries[key] = torch.zeros_like(parameter)
        elif state[key].dtype is not parameter.dtype:
            entries[key] = spread_like(parameter, moment_of(state, key).to(parameter.dtype))
    if "master_param" in state or "master_bits" in state:
        local_part(parameter).copy_(master_of(local_part(parameter), state))
    replace(state, entries)


def update(
    parameter: torch.Tensor,
    state: State,
    settings: Hyperparameters,
    amsgrad: bool,
    factor: torch.Tensor | None,
    skip: torch.Tensor | None,
) -> None:
    """Multiplies a copy of the gradient by `factor`, and does nothing if `skip` is true."""
    gradient = parameter.grad
    assert gradient is not None
    if factor is not None:
        gradient = gradient.to(wide_type(gradient)) * factor.to(gradient.device)
    gradient = gradient.to(parameter.dtype)

    # Only the fused kernel can obey `skip` with no wait for the card.
    is_fused = skip is not None and _suits_fused(parameter, gradient)
    if skip is not None and not is_fused and skip:
        return
    keys = [*MOMENTS, "max_exp_avg_sq"] if amsgrad else [*MOMENTS]
    _conform(parameter, state, keys, parameter.device if is_fused else torch.device("cpu"))
    adamw(
        [parameter],
        [gradient],
        [state["exp_avg"]],
        [state["exp_avg_sq"]],
        [state["max_exp_avg_sq"]] if amsgrad else [],
        [state["step"]],
        foreach=False,
        fused=is_fused,
        found_inf=skip.float() if skip is not None and is_fused else None,
        has_complex=parameter.is_complex(),
        amsgrad=amsgrad,
        **settings._asdict(),
    )


def _suits_fused(parameter: torch.Tensor, gradient: torch.Tensor) -> bool:
    return (
        parameter.is_cuda
        and type(parameter) in (torch.Tensor, torch.nn.Parameter)
        and parameter.is_floating_point()
        and is_dense(parameter)
        and gradient.stride() == parameter.stride()
    )
