"""An optimizer's parameters, dealt out to an engine for each device."""

from collections import defaultdict

import torch

from kiln_compute.torch._devices import device_for
from kiln_compute.torch._engine import Engine
from kiln_compute.torch._slot import Slot, require_supported


class Binding:
    """Binds the parameters that have a gradient, and those of `earlier` that are intact."""

    def __init__(
        self, optimizer: torch.optim.Optimizer, provider: int | None, earlier: "Binding | None"
    ) -> None:
        earlier_steps: dict[int, int] = {}
        earlier_slots: dict[int, Slot] = {}
        for engine in earlier.engines.values() if earlier else ():
            earlier_slots |= {id(slot.parameter): slot for slot in engine.slots}
            earlier_steps |= engine.true_steps()

        slots: dict[torch.device, list[Slot]] = defaultdict(list)
        self._left_out: list[torch.Tensor] = []
        for index, group in enumerate(optimizer.param_groups):
            for parameter in group["params"]:
                old = earlier_slots.get(id(parameter))
                is_kept = old is not None and old.is_intact(optimizer.state.get(parameter))
                if parameter.grad is None and not is_kept:
                    self._left_out.append(parameter)
                    continue
                # This refuses an unusable device before any state is made.
                device_for(parameter.device, provider)
                require_supported(parameter)
                slot = Slot(parameter, optimizer.state[parameter], index, bool(group["amsgrad"]))
                slots[parameter.device].append(slot)

        self.engines: dict[torch.device, Engine] = {
            place: Engine(device_for(place, provider), its_slots, earlier_steps)
            for place, its_slots in slots.items()
        }
        self._outline = _outline_of(optimizer)

    def is_current(self, optimizer: torch.optim.Optimizer, provider: int | None) -> bool:
        return (
            _outline_of(optimizer) == self._outline
            and all(parameter.grad is None for parameter in self._left_out)
            and all(
                engine.is_current() and engine.device is device_for(place, provider)
                for place, engine in self.engines.items()
            )
        )


def _outline_of(optimizer: torch.optim.Optimizer) -> list[object]:
    """Returns the identities of the objects that make up the groups and the state."""
    outline: list[object] = [
        list(map(id, optimizer.state)),
        list(map(id, optimizer.state.values())),
    ]
    for group in optimizer.param_groups:
        outline += (bool(group["amsgrad"]), list(map(id, group["params"])))
    return outline
