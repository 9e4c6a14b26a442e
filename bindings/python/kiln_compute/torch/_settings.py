"""What Kiln reads from an optimizer's groups."""

import math
from typing import Any, NamedTuple

import torch

Group = dict[str, Any]

CLIPPING_DEFAULTS: Group = {"max_grad_norm": None, "norm_type": 2.0, "skip_nonfinite": False}
OWN_KEYS = (*CLIPPING_DEFAULTS, "state_dtype")
"""A group that leaves these at their defaults lacks them, and so is just as PyTorch's."""

NORM_CODES = {2.0: 0, 1.0: 1, math.inf: 2}
"""KILN_NORM_* for each order."""
PROPAGATE, FAIL, SKIP = range(3)
"""KILN_NONFINITE_*."""


class Hyperparameters(NamedTuple):
    lr: float
    beta1: float
    beta2: float
    eps: float
    weight_decay: float
    maximize: bool

    @staticmethod
    def of(group: Group) -> "Hyperparameters":
        beta1, beta2 = group["betas"]
        lr = float(group["lr"])
        return Hyperparameters(
            0 if -1e-12 < lr < 0 else lr,  # A schedule that ends at 0 may be rounded below it.
            float(beta1),
            float(beta2),
            float(group["eps"]),
            float(group["weight_decay"]),
            bool(group["maximize"]),
        )


class Clipping(NamedTuple):
    """There is one norm for all groups, so they must agree on these."""

    max_norm: float | None
    order: float
    skips_nonfinite: bool

    @property
    def needs_norm(self) -> bool:
        return self.max_norm is not None or self.skips_nonfinite

    @staticmethod
    def of(groups: list[Group]) -> "Clipping":
        first, *others = map(_clipping_of, groups or [{}])
        if any(other != first for other in others):
            raise ValueError(
                "max_grad_norm, norm_type and skip_nonfinite are for all groups together, "
                "so each group must have the same"
            )
        return first


def _clipping_of(group: Group) -> Clipping:
    settings = CLIPPING_DEFAULTS | group
    # To Trainer and Lightning too, a limit of 0 means none.
    max_norm = float(settings["max_grad_norm"] or 0)
    if not max_norm >= 0:
        raise ValueError(f"Invalid max_grad_norm value: {max_norm}")
    return Clipping(
        max_norm or None, float(settings["norm_type"]), bool(settings["skip_nonfinite"])
    )


def require_supported(group: Group) -> None:
    """Refuses the options that would otherwise be ignored."""
    if group["capturable"] or group["differentiable"]:
        raise ValueError("Kiln's AdamW is neither capturable nor differentiable")
    if not group.get("decoupled_weight_decay", True):
        raise ValueError("Kiln's AdamW always has decoupled_weight_decay")
    state_type(group)


def state_type(group: Group) -> torch.dtype:
    """The group may have the type or, as a state_dict has, its name."""
    given = group.get("state_dtype", torch.float32)
    for dtype in torch.float32, torch.bfloat16, torch.int8:
        if given in (dtype, str(dtype)):
            return dtype
    raise ValueError(
        f"state_dtype is {given!r}; it must be torch.float32, torch.bfloat16 or torch.int8"
    )
