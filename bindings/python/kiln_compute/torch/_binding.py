"""An optimizer's parameters, dealt out to an engine for each device, or else left to PyTorch."""

import functools
from collections import defaultdict
from typing import Any

import torch

from kiln_compute.torch._devices import device_for
from kiln_compute.torch._engine import Engine, Slot
from kiln_compute.torch._memory import READER, has_kernel, local_part, overlapping
from kiln_compute.torch._ranks import Ranks


class Binding:
    """Binds the parameters that have a gradient, and those of `earlier` that are intact.

    Attributes:
        leftovers: The parameters that get PyTorch's update, each with the index of its group.
    """

    def __init__(self, optimizer: Any, earlier: "Binding | None") -> None:
        groups = optimizer.param_groups
        members = [(each, index) for index, group in enumerate(groups) for each in group["params"]]
        self._all = [parameter for parameter, _ in members]
        self._shard_group = optimizer.shard_group
        self._outline = _outline_of(optimizer)
        intact = earlier._intact_slots(optimizer) if earlier else {}

        self.leftovers: list[tuple[torch.Tensor, int]] = []
        self._left_out: list[torch.Tensor] = []
        dealt: dict[torch.device, list[tuple[Slot, int]]] = defaultdict(list)
        for (parameter, index), is_kilns in zip(members, _are_kilns(self._all), strict=True):
            if not is_kilns and (parameter.grad is not None or optimizer.state.get(parameter)):
                self.leftovers.append((parameter, index))
            elif parameter.grad is None and id(parameter) not in intact:
                self._left_out.append(parameter)
            else:
                slot = intact.get(id(parameter)) or Slot(parameter)
                dealt[slot.weights.device].append((slot, index))

        self.engines = [_engine_for(optimizer, place, its) for place, its in dealt.items()]
        self._slots = [slot for its in dealt.values() for slot, _ in its]
        # The library counts an empty tensor's steps even without a gradient.
        self._empty = [slot.parameter for slot in self._slots if slot.weights.numel() == 0]
        self._fingerprints = READER.fingerprints(optimizer.state)

    @functools.cached_property
    def ranks(self) -> Ranks:
        return Ranks(self._all, self._shard_group)

    def _intact_slots(self, optimizer: Any) -> dict[int, Slot]:
        """Returns the slots that may rest in an engine, by the ids of their parameters."""
        before = set(self._fingerprints)
        pairs = zip(optimizer.state, READER.fingerprints(optimizer.state), strict=True)
        intact = {id(parameter) for parameter, fingerprint in pairs if fingerprint in before}
        return {
            id(slot.parameter): slot
            for slot in self._slots
            if id(slot.parameter) in intact and slot.weights.numel() != 0
        }

    def is_current(self, optimizer: Any) -> bool:
        """False once something has replaced a parameter, its memory, its state or its device."""
        return (
            _outline_of(optimizer) == self._outline
            and all(parameter.grad is None for parameter in self._left_out)
            and all(parameter.grad is not None for parameter in self._empty)
            and READER.fingerprints(optimizer.state) == self._fingerprints
            and all(
                engine.device is device_for(engine.place, optimizer.provider)
                for engine in self.engines
            )
        )


def _are_kilns(parameters: list[torch.Tensor]) -> list[bool]:
    """Parameters on one memory must be updated one after the other, which a kernel does not."""
    parts = [local_part(each) for each in parameters]
    indexes = [index for index, part in enumerate(parts) if has_kernel(part)]
    tied = overlapping(parts[index] for index in indexes)
    kilns = {index for position, index in enumerate(indexes) if position not in tied}
    return [index in kilns for index in range(len(parts))]


def _engine_for(optimizer: Any, place: torch.device, members: list[tuple[Slot, int]]) -> Engine:
    # This refuses an unusable device before any state is made.
    device = device_for(place, optimizer.provider)
    arrays = []
    for slot, index in members:
        group, state = optimizer.param_groups[index], optimizer.state[slot.parameter]
        slot.keeper(group, state).conform()
        arrays.append(slot.arrays(group, state))
    return Engine(device, [slot for slot, _ in members], arrays, [index for _, index in members])


def _outline_of(optimizer: Any) -> list[object]:
    outline: list[object] = [optimizer.shard_group]
    for group in optimizer.param_groups:
        outline += bool(group["amsgrad"]), group.get("state_dtype"), list(map(id, group["params"]))
    return outline
