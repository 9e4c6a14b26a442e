"""The parameters of one device that Kiln has a kernel for, and the native optimizer on them."""

from typing import Any

import torch

from kiln_compute import _native
from kiln_compute.context import issue_warnings
from kiln_compute.torch._devices import with_room
from kiln_compute.torch._memory import (
    READER,
    TYPES,
    dense_copy,
    fits,
    has_kernel,
    is_dense,
    is_dtensor,
    local_part,
    require_like,
    require_storage,
)
from kiln_compute.torch._ranks import local_gradient
from kiln_compute.torch._settings import Group, Hyperparameters
from kiln_compute.torch._state import Keeper, State, wide_type

Gradients = list[torch.Tensor | None]
NativeClipping = tuple[float, int, int, list[torch.Tensor | None]]
"""max_norm, norm, on_nonfinite and the four arrays of a kiln_optim_clipping."""


def require_strided(gradient: torch.Tensor) -> None:
    if gradient.layout is not torch.strided:
        raise RuntimeError(
            "Adam does not support sparse gradients, please consider SparseAdam instead"
        )


class Slot:
    """One parameter. It holds none of its state, so that dropping that frees the memory."""

    def __init__(self, parameter: torch.Tensor) -> None:
        self.parameter = parameter
        # A parameter with gaps is updated in this copy.
        part = local_part(parameter)
        self.staging = None if is_dense(part) else dense_copy(part)

    @property
    def weights(self) -> torch.Tensor:
        return local_part(self.parameter) if self.staging is None else self.staging

    def keeper(self, group: Group, state: State) -> Keeper:
        return Keeper(self.parameter, self.weights, group, state)

    def arrays(self, group: Group, state: State) -> list[Any]:
        """Returns p, m, v, max_v, master, scales and step, as the C API names them."""
        max_v = state["max_exp_avg_sq"] if group["amsgrad"] else None
        master = state.get("master_bits", state.get("master_param"))
        moments = state["exp_avg"], state["exp_avg_sq"], max_v
        arrays = self.weights, *moments, master, state.get("scales"), state["step"]
        return [local_part(each) for each in arrays]

    def adopt_gradient(self, gradient: torch.Tensor) -> torch.Tensor:
        """Returns the gradient in the parameter's order, and in a type that Kiln reads."""
        require_strided(gradient)
        require_like(gradient, self.weights, "a gradient")
        is_readable = gradient.dtype in TYPES and gradient.is_complex() == self.weights.is_complex()
        dtype = gradient.dtype if is_readable else wide_type(self.weights)
        if has_kernel(gradient) and fits(gradient, self.weights, dtype):
            return gradient
        return torch.empty_like(self.weights, dtype=dtype).copy_(require_storage(gradient))


class Engine:
    """Kiln knows only addresses, so an engine is good only while none of them has changed.

    Args:
        arrays: Those of each slot.
        groups: The index of each slot's group.
    """

    def __init__(
        self, device: _native.Device, slots: list[Slot], arrays: list[list[Any]], groups: list[int]
    ) -> None:
        self.device = device
        self.place = slots[0].weights.device
        self.parameters = [slot.parameter for slot in slots]
        self._slots = slots
        self._optimizer = with_room(lambda: _native.Optimizer(device, READER, arrays, groups))
        self._staged = [slot for slot in slots if slot.staging is not None]
        self._spread = [index for index, each in enumerate(self.parameters) if is_dtensor(each)]
        self._complex = [index for index, each in enumerate(self.parameters) if each.is_complex()]

    @property
    def has_complex(self) -> bool:
        return bool(self._complex)

    def gradients(self) -> Gradients:
        """Returns each slot's gradient in Kiln's layout, or None if it has none."""
        gradients = [parameter.grad for parameter in self.parameters]
        for index in self._spread:
            gradients[index] = local_gradient(self.parameters[index])
        # DLPack does not show that a tensor is lazily negated or conjugated.
        negated = [i for i, each in enumerate(gradients) if each is not None and each.is_neg()]
        for index in {*negated, *self._complex, *self._optimizer.misfits(gradients)}:
            if (gradient := gradients[index]) is not None:
                gradients[index] = self._slots[index].adopt_gradient(gradient)
        return gradients

    def step(
        self, gradients: Gradients, groups: list[Hyperparameters], clipping: NativeClipping | None
    ) -> None:
        # Autograd then refuses a backward pass through the old values.
        pairs = zip(self.parameters, gradients, strict=True)
        torch.autograd.graph.increment_version([each for each, its in pairs if its is not None])
        staged = [slot for slot in self._staged if slot.parameter.grad is not None]
        for slot in staged:
            slot.weights.copy_(local_part(slot.parameter))
        try:
            self._optimizer.step(gradients, groups, clipping)
        finally:  # Ctrl-C shows only once the step is whole.
            for slot in staged:
                local_part(slot.parameter).copy_(slot.weights)
        issue_warnings(self.device)
