import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

from kiln_compute.torch._binding import Binding
from kiln_compute.torch._checkpoints import Loader, export_states
from kiln_compute.torch._engine import Slot
from kiln_compute.torch._memory import has_kernel, local_part
from kiln_compute.torch._ranks import enclosing_zero, is_of_fsdp1
from kiln_compute.torch._settings import CLIPPING_DEFAULTS, Clipping, Group, require_supported
from kiln_compute.torch._state import master_of, spread_like
from kiln_compute.torch._step import Scaling, Step, unscale


class _OfAllGroups:
    """An attribute of the optimizer that stands for a key of each of its groups."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = name

    def __get__(self, optimizer: "AdamW | None", owner: type) -> Any:
        if optimizer is None:
            return self
        return optimizer.param_groups[0].get(self._key, CLIPPING_DEFAULTS[self._key])

    def __set__(self, optimizer: "AdamW", value: Any) -> None:
        if not hasattr(optimizer, "param_groups"):
            return  # The constructor has yet to run, and its argument will count.
        for group in optimizer.defaults, *optimizer.param_groups:
            group.update(CLIPPING_DEFAULTS | group | {self._key: value})


class AdamW(torch.optim.AdamW):
    """PyTorch's AdamW, with clipping fused into the step, and a choice of smaller state.

    The arguments and the `state_dict` are PyTorch's. A 16-bit parameter gets a master of more
    precision. A tensor that Kiln has no kernel for gets PyTorch's own update.

    Args:
        max_grad_norm: Clips all groups' gradients together, as `clip_grad_norm_` before each step
            would, but leaves `.grad` as it is. None and 0 both mean no clipping.
        norm_type: The order of that norm.
        skip_nonfinite: A step whose norm is a NaN or an infinity changes nothing.
        state_dtype: The moments' type: torch.float32, torch.bfloat16 or torch.int8. Groups may
            differ in it.
        shard_group: The process group whose ranks together hold the model, for its norm. DDP,
            FSDP2, tensor parallelism and ZeroRedundancyOptimizer need none.
        provider: The id of an OpenCL CPU, for CPU tensors. By default they need no driver.

    Attributes:
        last_grad_norm: The last step's norm, unscaled and before clipping, if it needed one.
        skipped_steps: How many of this object's steps `skip_nonfinite` has skipped. Both are
            tensors of one element, so that getting them waits for no card.
    """

    max_grad_norm = _OfAllGroups()
    norm_type = _OfAllGroups()
    skip_nonfinite = _OfAllGroups()

    def __init__(
        self,
        params: Iterable[Any],
        lr: float | torch.Tensor = 1e-3,
        betas: tuple[float | torch.Tensor, float | torch.Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        max_grad_norm: float | None = None,
        norm_type: float | str = 2.0,
        skip_nonfinite: bool = False,
        state_dtype: torch.dtype = torch.float32,
        shard_group: Any = None,
        provider: int | None = None,
    ) -> None:
        # PyTorch's constructor makes the defaults, and at once adds the groups.
        self._own_defaults: Group = {
            "max_grad_norm": max_grad_norm,
            "norm_type": float(norm_type),
            "skip_nonfinite": skip_nonfinite,
        }
        if self._own_defaults == CLIPPING_DEFAULTS:
            self._own_defaults = {}
        if state_dtype is not torch.float32:
            self._own_defaults["state_dtype"] = state_dtype
        super().__init__(
            params,
            lr,
            betas,
            eps,
            weight_decay,
            amsgrad,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
        )
        Clipping.of(self.param_groups)
        self.provider = provider
        self.shard_group = shard_group
        self._start_afresh()
        if (zero := enclosing_zero()) is not None:
            self.shard_group = zero.process_group if shard_group is None else shard_group
            # This rank's share may be empty.
            self._home = _device_of(zero.param_groups)

    def _start_afresh(self) -> None:
        self._binding: Binding | None = None
        self.last_grad_norm: torch.Tensor | None = None
        self.skipped_steps = getattr(self, "skipped_steps", torch.tensor(0, device="cpu"))

    @property
    def _step_supports_amp_scaling(self) -> bool:
        """If true, a GradScaler leaves unscaling and skipping to the step, and need not wait."""
        # FSDP1's scaler tells the other ranks of an overflow only if it unscales.
        if self.shard_group is not None and any(map(is_of_fsdp1, _parameters(self.param_groups))):
            return False
        return bool(self.defaults.get("fused") or self.max_grad_norm)

    @_step_supports_amp_scaling.setter
    def _step_supports_amp_scaling(self, value: bool) -> None:
        """PyTorch's constructor sets it for `fused`."""

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Works like PyTorch's. The new group clips as the others now do."""
        self.defaults.update(self.__dict__.pop("_own_defaults", {}))
        if isinstance(param_group, dict):
            require_supported(self.defaults | param_group)
            for first in self.param_groups[:1]:
                for key in CLIPPING_DEFAULTS.keys() & first.keys():
                    param_group.setdefault(key, first[key])
        super().add_param_group(param_group)

    def __getstate__(self) -> dict[str, Any]:
        extras = {
            name: getattr(self, name) for name in ("provider", "shard_group", "skipped_steps")
        }
        return {**super().__getstate__(), **extras}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.setdefault("shard_group", None)
        super().__setstate__(state)
        # A pickle of version 0.2 has these beside the groups.
        for key in CLIPPING_DEFAULTS.keys() & state.keys():
            setattr(self, key, self.__dict__.pop(key))
        self._start_afresh()

    def __deepcopy__(self, memo: dict[int, Any]) -> "AdamW":
        memo[id(self.shard_group)] = self.shard_group  # A process group cannot be copied.
        copied = memo[id(self)] = type(self).__new__(type(self))
        copied.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return copied

    @torch.compiler.disable
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates the parameters that have a gradient, and returns the closure's loss."""
        loss = None
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
        with torch.no_grad():
            self._update()
        return loss

    def _update(self) -> None:
        clipping, scaling = Clipping.of(self.param_groups), Scaling.of(self)
        if self._binding is None or not self._binding.is_current(self):
            self._binding = Binding(self, self._binding)
        home = _device_of(self.param_groups) or getattr(self, "_home", torch.device("cpu"))
        self.last_grad_norm = Step(self._binding, clipping, scaling, home).run(self)
        if clipping.skips_nonfinite and self.last_grad_norm is not None:
            self.skipped_steps = self.skipped_steps + ~self.last_grad_norm.isfinite()
        if clipping.max_norm is None:
            unscale(_parameters(self.param_groups), scaling)

    @torch.no_grad()
    def master(self, parameter: torch.Tensor) -> torch.Tensor:
        """Returns a copy of the parameter in full precision, which is at least float32."""
        self._group_of(parameter)
        state = self.state.get(parameter, {})
        return spread_like(parameter, master_of(local_part(parameter), state))

    @torch.no_grad()
    def set_master(self, parameter: torch.Tensor, values: torch.Tensor) -> None:
        """Sets the parameter to these values, and keeps what its own type would round away."""
        group = self._group_of(parameter)
        if values.shape != parameter.shape:
            raise ValueError(
                f"the values have the shape {tuple(values.shape)}, "
                f"but the parameter has {tuple(parameter.shape)}"
            )
        master = torch.empty_like(
            parameter, dtype=torch.promote_types(parameter.dtype, torch.float32)
        )
        parameter.copy_(master.copy_(values))
        if has_kernel(local_part(parameter)):
            self.state[parameter]["master_param"] = master
            Slot(parameter).keeper(group, self.state[parameter]).conform()

    def _group_of(self, parameter: torch.Tensor) -> Group:
        for group in self.param_groups:
            if id(parameter) in map(id, group["params"]):
                return group  # type: ignore[no-any-return]
        raise ValueError("that tensor is not one of the optimizer's parameters")

    def state_dict(self) -> dict[str, Any]:
        """Works like PyTorch's, but raises DeviceError rather than save a faulty device's work."""
        for engine in self._binding.engines if self._binding else ():
            engine.device.finish()
        with self.register_state_dict_post_hook(export_states, prepend=True):
            state_dict: dict[str, Any] = super().state_dict()
        return state_dict

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Takes a copy of this class's state or PyTorch's."""
        loader = Loader()
        with (
            self.register_load_state_dict_pre_hook(loader.take_out),
            self.register_load_state_dict_post_hook(loader.put_in, prepend=True),
        ):
            super().load_state_dict(state_dict)


def _parameters(groups: list[Group]) -> Iterator[torch.Tensor]:
    return (each for group in groups for each in group["params"])


def _device_of(groups: list[Group]) -> torch.device | None:
    return next((local_part(each).device for each in _parameters(groups) if not each.is_meta), None)
