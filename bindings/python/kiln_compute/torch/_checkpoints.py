"""What Kiln adds to PyTorch's `state_dict` and `load_state_dict`, as hooks around those."""

import copy
from collections.abc import Iterator
from typing import Any

import torch

from kiln_compute.torch._engine import Slot
from kiln_compute.torch._memory import has_kernel, is_dense, local_part
from kiln_compute.torch._settings import OWN_KEYS, Group, state_type
from kiln_compute.torch._state import MOMENTS, State, exported


def _members(
    optimizer: torch.optim.Optimizer, saved_groups: list[Group]
) -> Iterator[tuple[Any, torch.Tensor, Group]]:
    """Gives each parameter, with its key in a state_dict before it and its group after it."""
    for saved, group in zip(saved_groups, optimizer.param_groups, strict=True):
        for key, parameter in zip(saved["params"], group["params"], strict=True):
            yield key, parameter, group


@torch.no_grad()
def export_states(optimizer: torch.optim.Optimizer, state_dict: dict[str, Any]) -> None:
    # With some options, torch.distributed.checkpoint refuses a dtype.
    for saved in state_dict["param_groups"]:
        if "state_dtype" in saved:
            saved["state_dtype"] = str(state_type(saved))
    states = state_dict["state"]

    def all_exported(place: torch.device | None) -> dict[Any, State]:
        members = _members(optimizer, state_dict["param_groups"])
        return {
            key: exported(each, states[key], place) for key, each, _ in members if key in states
        }

    try:
        states.update(all_exported(None))
        return
    except torch.OutOfMemoryError:
        pass  # A model that needs small state must still be able to save it.
    states.update(all_exported(torch.device("cpu")))


class Loader:
    """PyTorch would round a 16-bit parameter's state to 16 bits, and share the argument's memory.

    So the last hook before it takes the state out, and the first after it puts a copy in.
    """

    def take_out(self, optimizer: torch.optim.Optimizer, given: dict[str, Any]) -> dict[str, Any]:
        self._given = given
        keys = {key for group in given["param_groups"] for key in group["params"]}
        others = {key: state for key, state in given["state"].items() if key not in keys}
        # A setting that the checkpoint lacks, as PyTorch's all do, stays as it is.
        self._settings = [
            {key: group[key] for key in OWN_KEYS if key in group}
            for group in optimizer.param_groups
        ]
        return {**given, "state": others}

    @torch.no_grad()
    def put_in(self, optimizer: torch.optim.Optimizer) -> None:
        for group, settings in zip(optimizer.param_groups, self._settings, strict=True):
            group.update(settings | group)
            if "state_dtype" in group:
                group["state_dtype"] = state_type(group)
        for key, parameter, group in _members(optimizer, self._given["param_groups"]):
            if key in self._given["state"]:
                optimizer.state[parameter] = _copy_for(parameter, group, self._given["state"][key])


def _copy_for(parameter: torch.Tensor, group: Group, given: State) -> State:
    weights = local_part(parameter)
    state = {}
    for key, value in given.items():
        if key == "step":
            state[key] = torch.tensor(float(value), dtype=torch.float32, device="cpu")
        elif isinstance(value, torch.Tensor):
            state[key] = value.detach().to(weights.device, copy=True)
        else:
            state[key] = copy.deepcopy(value)
    # Otherwise the first step after resuming would need more memory than any other.
    if _suits_kernels(weights, state):
        Slot(parameter).keeper(group, state).shrink()
    return state


def _suits_kernels(weights: torch.Tensor, state: State) -> bool:
    return (
        has_kernel(weights)
        and is_dense(weights)
        and "step" in state
        and all(key in state and local_part(state[key]).shape == weights.shape for key in MOMENTS)
    )
