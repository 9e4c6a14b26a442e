import copy
import math
from collections.abc import Callable, Iterable
from typing import Any

import torch

from kiln_compute.torch._binding import Binding
from kiln_compute.torch._clip import is_native_norm
from kiln_compute.torch._engine import Clipping, Engine, Gradients, Group
from kiln_compute.torch._memory import NORM_CODES
from kiln_compute.torch._slot import State, state_type


class AdamW(torch.optim.AdamW):
    """PyTorch's AdamW, with clipping fused into the step.

    The arguments and the `state_dict` are PyTorch's. `foreach` and `fused` are stored and ignored.
    Parameters are float32, complex64, float16 or bfloat16; the last two get float32 moments and a
    float32 master copy. A step leaves `.grad` as it is: unclipped and, under a GradScaler, scaled.

    Args:
        max_grad_norm: Clips all groups' gradients together, as `clip_grad_norm_` before each step
            would. The norm is then in `last_grad_norm`.
        norm_type: The order of that norm.
        provider: The id of an OpenCL CPU, for CPU tensors. By default they need no driver.
    """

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
        provider: int | None = None,
    ) -> None:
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
        if max_grad_norm is not None and not max_grad_norm >= 0:
            raise ValueError(f"Invalid max_grad_norm value: {max_grad_norm}")
        self.max_grad_norm = max_grad_norm
        self.norm_type = float(norm_type)
        self.provider = provider
        self._start_afresh()

    # A GradScaler then sets `grad_scale` and `found_inf` for the step, and leaves both to it.
    _step_supports_amp_scaling = True

    def _start_afresh(self) -> None:
        self._binding: Binding | None = None
        self._norm: Engine | torch.Tensor | None = None

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Works like PyTorch's, but refuses options that would be ignored."""
        if isinstance(param_group, dict):
            settings = {**self.defaults, **param_group}
            if settings["capturable"] or settings["differentiable"]:
                raise ValueError("Kiln's AdamW is neither capturable nor differentiable")
            if not settings.get("decoupled_weight_decay", True):
                raise ValueError("Kiln's AdamW always has decoupled_weight_decay")
            if "max_grad_norm" in settings or "norm_type" in settings:
                raise ValueError("max_grad_norm and norm_type are for all groups together")
        super().add_param_group(param_group)

    def __getstate__(self) -> dict[str, Any]:
        extras = {
            "max_grad_norm": self.max_grad_norm,
            "norm_type": self.norm_type,
            "provider": self.provider,
        }
        return {**super().__getstate__(), **extras}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._start_afresh()

    @property
    def last_grad_norm(self) -> torch.Tensor | None:
        """The last step's norm before clipping, if it clipped. On a card, reading it waits."""
        return self._norm.norm() if isinstance(self._norm, Engine) else self._norm

    @torch.compiler.disable
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates the parameters that have a gradient, and returns the closure's loss."""
        loss = None
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
        self._norm = None
        found_inf = getattr(self, "found_inf", None)
        if found_inf is not None and float(found_inf) != 0:
            if self.max_grad_norm is not None:
                self._norm = self._scalar(math.inf)
            return loss
        with torch.no_grad():
            self._update()
        return loss

    def _scalar(self, value: float) -> torch.Tensor:
        places = (each.device for group in self.param_groups for each in group["params"])
        return torch.tensor(value, dtype=torch.float32, device=next(places, "cpu"))

    def _update(self) -> None:
        groups = [_hyperparameters(group) for group in self.param_groups]
        if self._binding is None or not self._binding.is_current(self, self.provider):
            self._binding = Binding(self, self.provider, self._binding)
        work = {engine: engine.gradients() for engine in self._binding.engines.values()}
        clipping = self._clipping(work)
        for engine, gradients in work.items():
            engine.step(gradients, groups, clipping)
            if self.max_grad_norm is not None and self._norm is None:
                self._norm = engine

    def _clipping(self, work: dict[Engine, Gradients]) -> Clipping | None:
        """Returns the clipping for Kiln to do, or else swaps in clipped copies of gradients."""
        grad_scale = getattr(self, "grad_scale", None)
        scale = 1.0 if grad_scale is None else float(grad_scale)
        if self.max_grad_norm is None:
            return None if scale == 1 else (math.inf, scale, NORM_CODES[math.inf])
        present = [each for gradients in work.values() for each in gradients if each is not None]
        if not present:
            self._norm = self._scalar(0)
            return None
        if len(work) == 1 and is_native_norm(present, self.norm_type):
            return float(self.max_grad_norm), scale, NORM_CODES[self.norm_type]

        widened = [each.to(state_type(each)) for each in present]
        norm = torch.nn.utils.get_total_norm(widened, self.norm_type) / scale
        factor = (self.max_grad_norm / (norm + 1e-6)).clamp(max=1.0) / scale
        for gradients in work.values():
            gradients[:] = [
                None
                if each is None
                else each.to(state_type(each), copy=True).mul_(factor.to(each.device))
                for each in gradients
            ]
        self._norm = norm
        return None

    def state_dict(self) -> dict[str, Any]:
        """Works like PyTorch's, but raises DeviceError rather than save a faulty device's work."""
        for engine in self._binding.engines.values() if self._binding else ():
            engine.device.finish()
        state_dict: dict[str, Any] = super().state_dict()
        return state_dict

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Takes a copy of this class's state or PyTorch's."""
        # PyTorch would round the state of a 16-bit parameter to 16 bits, and share the argument's
        # memory. So the last hook before it takes the state out, and the first after puts it in.
        states: dict[int, State] = {}

        def take_out(_: torch.optim.Optimizer, given: dict[str, Any]) -> dict[str, Any]:
            others = dict(given["state"])
            keys = [key for group in given["param_groups"] for key in group["params"]]
            states.update(
                {index: others.pop(key) for index, key in enumerate(keys) if key in others}
            )
            return {**given, "state": others}

        def put_in(_: torch.optim.Optimizer) -> None:
            parameters = [each for group in self.param_groups for each in group["params"]]
            for index, state in states.items():
                self.state[parameters[index]] = _copy_for(parameters[index], state)

        with (
            self.register_load_state_dict_pre_hook(take_out),
            self.register_load_state_dict_post_hook(put_in, prepend=True),
        ):
            super().load_state_dict(state_dict)


def _hyperparameters(group: dict[str, Any]) -> Group:
    beta1, beta2 = group["betas"]
    lr = float(group["lr"])
    return (
        0 if -1e-12 < lr < 0 else lr,  # A schedule that ends at 0 may be rounded below it.
        float(beta1),
        float(beta2),
        float(group["eps"]),
        float(group["weight_decay"]),
        bool(group["maximize"]),
    )


def _copy_for(parameter: torch.Tensor, state: State) -> State:
    copied = {}
    for key, value in state.items():
        if key == "step":
            copied[key] = torch.tensor(float(value), dtype=torch.float32, device="cpu")
        elif isinstance(value, torch.Tensor):
            dtype = (
                state_type(parameter)
                if value.is_floating_point() or value.is_complex()
                else value.dtype
            )
            copied[key] = value.detach().to(parameter.device, dtype, copy=True)
        else:
            copied[key] = copy.deepcopy(value)
    return copied
