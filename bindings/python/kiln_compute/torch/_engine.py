"""The slots of one device, with their step counts and the native optimizer on their memory."""

import itertools

import numpy as np
import torch

from kiln_compute import _native
from kiln_compute.context import issue_warnings
from kiln_compute.torch._memory import READER, require_apart
from kiln_compute.torch._slot import Slot

Gradients = list[torch.Tensor | None]
Group = tuple[float, float, float, float, float, bool]
"""lr, beta1, beta2, eps, weight_decay and maximize."""
Clipping = tuple[float, float, int]
"""The largest norm, the loss scale, and one of NORM_CODES."""


class Engine:
    """Kiln knows only addresses, so before each step ask whether it `is_current`.

    Args:
        earlier_steps: True counts, by the id of the parameter, from the engines that it replaces.
    """

    def __init__(
        self, device: _native.Device, slots: list[Slot], earlier_steps: dict[int, int]
    ) -> None:
        self.device = device
        self.slots = slots
        self._optimizer = _native.Optimizer(
            device, READER, [slot.arrays() for slot in slots], [slot.group for slot in slots]
        )

        # A float32 sticks at 2**24, so the state's "step" only shows the true count.
        self._steps = np.array([_steps_of(slot, earlier_steps) for slot in slots], np.uint64)
        self._shown_steps = self._steps.astype(np.float32)
        for index, slot in enumerate(slots):
            slot.state["step"] = torch.from_numpy(self._shown_steps[index, ...])

        self._parameters = [slot.parameter for slot in slots]
        for slot in slots:
            if slot.has_gaps:
                require_apart(slot.parameter, self._parameters)
        self._entries = [(slot.state, key) for slot in slots for key in ("step", *slot.keys)]
        self._with_copies = [(index, slot) for index, slot in enumerate(slots) if slot.has_copy]
        self._fingerprint = self._take_fingerprint()

    def _take_fingerprint(self) -> bytes:
        return READER.fingerprint(
            self._parameters + [state.get(key) for state, key in self._entries]
        )

    def is_current(self) -> bool:
        """False once something has replaced a parameter's memory or its state, or set a count."""
        has_same_counts = np.array_equal(self._shown_steps, self._steps.astype(np.float32))
        return has_same_counts and self._take_fingerprint() == self._fingerprint

    def true_steps(self) -> dict[int, int]:
        return dict(zip(map(id, self._parameters), self._steps.tolist(), strict=True))

    def gradients(self) -> Gradients:
        """Returns each slot's gradient in Kiln's layout, or None if it has none."""
        gradients = [parameter.grad for parameter in self._parameters]
        # DLPack does not show that a tensor is lazily negated or conjugated.
        marked = [
            index
            for index, each in enumerate(gradients)
            if each is not None and (each.is_neg() or each.is_conj())
        ]
        for index in {*marked, *self._optimizer.misfits(gradients)}:
            if (gradient := gradients[index]) is not None:
                gradients[index] = self.slots[index].adopt_gradient(gradient)
        return gradients

    def step(self, gradients: Gradients, groups: list[Group], clipping: Clipping | None) -> None:
        is_stepped = [gradient is not None for gradient in gradients]
        with_copies = [slot for index, slot in self._with_copies if is_stepped[index]]
        for slot in with_copies:
            slot.refresh_copy()
        self._optimizer.step(gradients, self._steps, groups, clipping)
        self._steps += np.array(is_stepped, np.uint64)
        self._shown_steps[:] = self._steps
        # Autograd then refuses a backward pass through the old values.
        torch.autograd.graph.increment_version(
            list(itertools.compress(self._parameters, is_stepped))
        )
        for slot in with_copies:
            slot.write_back()
        issue_warnings(self.device)

    def norm(self) -> torch.Tensor:
        """Waits for the last step, and returns the norm that it measured."""
        return torch.tensor(
            self._optimizer.norm(), dtype=torch.float32, device=self.slots[0].layout.device
        )


def _steps_of(slot: Slot, earlier_steps: dict[int, int]) -> int:
    shown = int(slot.state["step"])
    earlier = earlier_steps.get(id(slot.parameter), shown)
    return earlier if int(np.float32(earlier)) == shown else shown
