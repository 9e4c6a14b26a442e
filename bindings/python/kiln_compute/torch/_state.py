"""A parameter's state: as the kernels keep it, and as a state_dict has it.

The kernels keep PyTorch's keys, in the group's `state_dtype`, and up to two more. `scales` goes
with int8 moments. A float16 parameter has a float32 `master_param`. A bfloat16 one has
`master_bits`, and a state_dict has the `master_param` that those stand for.
"""

from typing import Any

import torch

from kiln_compute.torch import _formats
from kiln_compute.torch._memory import fits, is_dense, local_part, require_like, require_storage
from kiln_compute.torch._ranks import is_of_fsdp1
from kiln_compute.torch._settings import Group, state_type

State = dict[str, Any]

MOMENTS = ("exp_avg", "exp_avg_sq")
OWN_KEYS = ("master_param", "master_bits", "scales")


def wide_type(tensor: torch.Tensor) -> torch.dtype:
    return torch.promote_types(tensor.dtype, torch.float32)


def spread_like(parameter: torch.Tensor, part: torch.Tensor) -> torch.Tensor:
    """Returns the values in the parameter's order, as a DTensor if that is one."""
    whole = torch.empty_like(parameter, dtype=part.dtype, device=part.device)
    local_part(whole).copy_(part)
    return whole


def master_of(weights: torch.Tensor, state: State) -> torch.Tensor:
    """Returns the weights in full precision.

    A stored master counts wherever the weight is still its rounding, even after a change of type.
    """
    wide = require_storage(weights).to(wide_type(weights), copy=True)
    stored = local_part(state.get("master_param", state.get("master_bits")))
    if stored is None or stored.shape != weights.shape or weights.is_complex():
        return wide
    stored = stored.to(weights.device)
    if "master_param" not in state:
        if weights.dtype is torch.bfloat16:
            return _formats.joined(weights, stored)
        stored = _formats.joined(weights.bfloat16(), stored)
    master = stored.float()
    counts = torch.zeros_like(weights, dtype=torch.bool)
    if weights.dtype is not torch.bfloat16:
        counts |= master.half() == weights
    if weights.dtype is not torch.float16:
        # Ties go either way.
        counts |= master.bfloat16() == weights
        counts |= _formats.split(master, torch.int16)[0] == weights
    return torch.where(counts, master, wide)


def moment_of(state: State, key: str, place: torch.device | None = None) -> torch.Tensor:
    """Returns this rank's part of a moment, as floats."""
    moment = require_storage(local_part(state[key])).to(place)
    if moment.dtype is not torch.int8:
        return moment
    scales = state.get("scales")
    if scales is None or scales.numel() != _formats.scale_count(moment.numel()):
        raise RuntimeError(f"{key} has 8 bits, but the state's scales are not its own")
    codes = moment if is_dense(moment) else moment.contiguous()
    return _formats.decoded(codes, scales.to(moment.device), is_second=key == "exp_avg_sq")


def require_whole(state: State) -> None:
    missing = {"step", *MOMENTS} - state.keys()
    if 0 < len(missing) < 3:
        raise KeyError(f"a parameter's state lacks {' and '.join(sorted(missing))}")


def replace(state: State, entries: State) -> None:
    """Also drops those of Kiln's own keys that the entries lack."""
    state.update(entries)
    for key in OWN_KEYS:
        if key not in entries:
            state.pop(key, None)


class Keeper:
    """Brings a parameter's state into the kernels' form, and fills in what is missing.

    Args:
        model: A dense tensor with the shape, order and device of the parameter's local part.
    """

    def __init__(
        self, parameter: torch.Tensor, model: torch.Tensor, group: Group, state: State
    ) -> None:
        self._parameter = parameter
        self._weights = local_part(parameter)
        self._model = model
        self._state = state
        self._amsgrad = bool(group["amsgrad"])
        self._moment_type = state_type(group)
        if parameter.is_complex():
            self._moment_type = parameter.dtype

    def conform(self) -> None:
        """For a step, at which the weights are certain to be the ones that the state goes with."""
        replace(self._state, self._entries() | self._master())

    def shrink(self) -> None:
        """For a checkpoint. Its weights may be yet to load, so the master must stay whole."""
        self._state.update(self._entries())
        if self._weights.dtype is not torch.bfloat16 or "master_param" not in self._state:
            return
        master = local_part(self._state["master_param"]).float()
        if master.shape == self._weights.shape:
            _, bits = _formats.split(master, self._bits_type)
            if torch.equal(_formats.joined(self._weights, bits), master):
                self._state["master_bits"] = spread_like(self._parameter, bits)
                del self._state["master_param"]

    @property
    def _bits_type(self) -> torch.dtype:
        return torch.int8 if self._moment_type is torch.int8 else torch.int16

    def _has(self, key: str, dtype: torch.dtype) -> bool:
        return key in self._state and fits(local_part(self._state[key]), self._model, dtype)

    def _zeros(self, dtype: torch.dtype) -> torch.Tensor:
        return torch.zeros_like(self._parameter, dtype=dtype)

    def _given(self, key: str) -> torch.Tensor:
        require_like(local_part(self._state[key]), self._model, key)
        return moment_of(self._state, key)

    def _moment(self, key: str, dtype: torch.dtype) -> Any:
        if key not in self._state:
            return self._zeros(dtype)
        if self._has(key, dtype):
            return self._state[key]
        return spread_like(self._parameter, self._given(key).to(dtype))

    def _entries(self) -> State:
        require_whole(self._state)
        entries = {"step": self._step()}
        if self._moment_type is torch.int8:
            entries |= self._codes()
        else:
            entries |= {key: self._moment(key, self._moment_type) for key in MOMENTS}
        if self._amsgrad:
            entries["max_exp_avg_sq"] = self._moment("max_exp_avg_sq", wide_type(self._model))
        return entries

    def _step(self) -> Any:
        """The kernel counts in this very tensor, so whoever shares it sees each step."""
        step = local_part(self._state.get("step", 0))
        place = self._model.device
        is_tensor = isinstance(step, torch.Tensor) and step.numel() == 1
        if is_tensor and step.dtype is torch.float32 and step.device == place:
            return self._state["step"]
        return torch.full((), float(step), dtype=torch.float32, device=place)

    def _codes(self) -> State:
        count = _formats.scale_count(self._model.numel())
        scales = torch.zeros(count, dtype=torch.int8, device=self._model.device)
        has_scales = "scales" in self._state and fits(self._state["scales"], scales, torch.int8)
        if has_scales and all(self._has(key, torch.int8) for key in MOMENTS):
            return {key: self._state[key] for key in (*MOMENTS, "scales")}
        entries = {key: self._zeros(torch.int8) for key in MOMENTS}
        for key, codes in entries.items():
            if key in self._state:
                _formats.encode(self._given(key), local_part(codes), scales, key == "exp_avg_sq")
        return entries | {"scales": scales}

    def _master(self) -> State:
        stored = self._state.keys() & {"master_param", "master_bits"}
        if self._weights.dtype is torch.float16:
            key, dtype = "master_param", torch.float32
        elif self._weights.dtype is torch.bfloat16:
            key, dtype = "master_bits", self._bits_type
        else:
            if stored:
                self._weights.copy_(master_of(self._weights, self._state))
            return {}

        if not stored:
            return {key: self._zeros(dtype)}
        if stored == {key} and self._has(key, dtype):
            return {key: self._state[key]}
        master = master_of(self._weights, self._state)
        if key == "master_bits":
            weights, master = _formats.split(master, dtype)
            self._weights.copy_(weights)
        return {key: spread_like(self._parameter, master)}


def exported(parameter: torch.Tensor, state: State, place: torch.device | None) -> State:
    """Returns the state as a state_dict has it. What has to be worked out is put in `place`."""
    changes = {}
    if isinstance(step := state.get("step"), torch.Tensor) and step.is_cuda:
        changes["step"] = step.cpu()
    for key in MOMENTS:
        # FSDP1 gathers a parameter's entries only if they have one type, which is the master's.
        if key in state and is_of_fsdp1(parameter) and parameter.element_size() == 2:
            changes[key] = moment_of(state, key, place).float()
        elif key in state and state[key].dtype is torch.int8:
            changes[key] = spread_like(state[key], moment_of(state, key, place))
    if "master_bits" in state and "master_param" not in state:
        master = master_of(local_part(parameter).to(place), state)
        changes["master_param"] = spread_like(parameter, master)
    kept = {key: value for key, value in state.items() if key not in ("master_bits", "scales")}
    return kept | changes if changes or len(kept) < len(state) else state
