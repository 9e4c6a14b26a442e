"""One step over all of a binding's devices and ranks. Nothing here waits for a card."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch

from kiln_compute.torch import _fallback
from kiln_compute.torch._binding import Binding
from kiln_compute.torch._clip import is_native_norm, measure
from kiln_compute.torch._engine import Engine, NativeClipping, require_strided
from kiln_compute.torch._memory import local_part
from kiln_compute.torch._ranks import local_gradient
from kiln_compute.torch._settings import NORM_CODES, PROPAGATE, SKIP, Clipping, Hyperparameters
from kiln_compute.torch._state import wide_type


class Scaling(NamedTuple):
    """What a GradScaler leaves to the step. The scale is None once it has unscaled."""

    scale: torch.Tensor | None
    overflowed: torch.Tensor | None

    @staticmethod
    def of(optimizer: torch.optim.Optimizer) -> "Scaling":
        scale, overflowed = (getattr(optimizer, name, None) for name in ("grad_scale", "found_inf"))
        return Scaling(_as_float(scale), _as_float(overflowed))


def _as_float(value: Any) -> torch.Tensor | None:
    return None if value is None else torch.as_tensor(local_part(value)).float().reshape(())


class Step:
    """`home` is the device on which norms from several devices or ranks are put together."""

    def __init__(
        self, binding: Binding, clipping: Clipping, scaling: Scaling, home: torch.device
    ) -> None:
        self._binding = binding
        self._clipping = clipping
        self._scaling = scaling
        self._home = home
        # A scaler may know nothing of another rank's overflow, which the norm would spread.
        self._skips_nonfinite = clipping.skips_nonfinite or (
            clipping.needs_norm and scaling.overflowed is not None
        )
        self._work = {engine: engine.gradients() for engine in binding.engines}
        self._leftovers = [each for each in binding.leftovers if each[0].grad is not None]
        for parameter, _ in self._leftovers:
            require_strided(parameter.grad)  # type: ignore[arg-type]

    def run(self, optimizer: torch.optim.Optimizer) -> torch.Tensor | None:
        """Returns the norm of the unscaled gradients, if the settings need one."""
        groups = [Hyperparameters.of(group) for group in optimizer.param_groups]
        scaled_norm = norm = norm_out = None
        if self._clipping.needs_norm and self._one_engine_can_measure():
            norm = norm_out = torch.empty(
                (), dtype=torch.float32, device=self._binding.engines[0].place
            )
        elif self._clipping.needs_norm:
            scaled_norm = self._whole_norm()
            scale = self._scaling.scale
            norm = scaled_norm if scale is None else scaled_norm / scale.to(self._home)

        for engine, gradients in self._work.items():
            engine.step(gradients, groups, self._for_engine(engine, scaled_norm, norm_out))
        if self._leftovers:
            self._update_leftovers(optimizer, groups, norm)
        return norm

    def _update_leftovers(
        self, optimizer: Any, groups: list[Hyperparameters], norm: torch.Tensor | None
    ) -> None:
        factor, skip = self._factor(norm), self._skip(norm)
        for parameter, index in self._leftovers:
            state, amsgrad = optimizer.state[parameter], optimizer.param_groups[index]["amsgrad"]
            _fallback.update(parameter, state, groups[index], bool(amsgrad), factor, skip)

    def _one_engine_can_measure(self) -> bool:
        """Whether one engine has all the gradients, and can take their norm in its own step."""
        engines = self._binding.engines
        return (
            not self._binding.ranks.are_several
            and len(engines) == 1
            and not self._leftovers
            and is_native_norm(self._clipping.order, engines[0].has_complex)
        )

    def _for_engine(
        self, engine: Engine, scaled_norm: torch.Tensor | None, norm_out: torch.Tensor | None
    ) -> NativeClipping | None:
        max_norm, order, _ = self._clipping
        scale, overflowed = self._scaling
        if not self._clipping.needs_norm:
            # Nothing depends on the norm, so any number spares the pass that would measure it.
            scaled_norm = overflowed if scale is None else scale
            if scaled_norm is None:
                return None
        signals = [scaled_norm, scale, overflowed, norm_out]
        return (
            math.inf if max_norm is None else max_norm,
            NORM_CODES.get(order, 0),
            SKIP if self._skips_nonfinite else PROPAGATE,
            [None if each is None else each.to(engine.place) for each in signals],
        )

    def _whole_norm(self) -> torch.Tensor:
        order, ranks = self._clipping.order, self._binding.ranks
        if ranks.are_several and not order > 0:
            raise ValueError(f"over several ranks, norm_type must be above 0, and not {order}")
        # Squares of float32 norms may overflow, but Apple's GPUs have nothing wider.
        dtype = torch.float32 if self._home.type == "mps" else torch.float64
        parts = []
        for norm, copies in self._norms_of_parts():
            part = norm.to(self._home, dtype)
            parts.append(part if copies == 1 else part * copies ** (-1 / order))
        if len(parts) > 1:
            parts = [torch.linalg.vector_norm(torch.stack(parts), order)]
        whole = parts[0] if parts else torch.zeros((), dtype=dtype, device=self._home)
        if ranks.are_several:
            whole = torch.linalg.vector_norm(ranks.gathered(whole), order)
        return whole.float()

    def _norms_of_parts(self) -> Iterator[tuple[torch.Tensor, int]]:
        """Gives each with the number of ranks that have that part."""
        order, ranks = self._clipping.order, self._binding.ranks
        others = [(each, local_gradient(each)) for each, _ in self._leftovers]
        for engine, gradients in self._work.items():
            pairs = list(zip(engine.parameters, gradients, strict=True))
            if not is_native_norm(order, engine.has_complex):
                others += pairs
                continue
            by_copies = defaultdict(list)
            for parameter, gradient in pairs:
                if gradient is not None:
                    by_copies[ranks.copies_of(parameter)].append(gradient)
            for copies, its_gradients in by_copies.items():
                yield measure(engine.device, its_gradients, order), copies
        for parameter, gradient in others:
            if gradient is not None and gradient.numel() != 0:
                norm = torch.linalg.vector_norm(gradient, order, dtype=wide_type(gradient))
                yield norm.as_subclass(torch.Tensor), ranks.copies_of(parameter)

    def _factor(self, norm: torch.Tensor | None) -> torch.Tensor | None:
        scale = self._scaling.scale
        factor = None if scale is None else scale.to(self._home).reciprocal()
        if norm is None or self._clipping.max_norm in (None, math.inf):
            return factor
        clipped: torch.Tensor = (self._clipping.max_norm / (norm + 1e-6)).clamp(max=1.0)
        return clipped if factor is None else clipped * factor

    def _skip(self, norm: torch.Tensor | None) -> torch.Tensor | None:
        overflowed = self._scaling.overflowed
        skip = None if overflowed is None else overflowed.to(self._home) != 0
        if norm is None or not self._skips_nonfinite:
            return skip
        return ~norm.isfinite() if skip is None else skip | ~norm.isfinite()


def unscale(parameters: Iterable[torch.Tensor], scaling: Scaling) -> None:
    """Leaves the gradients as PyTorch's fused step does: unscaled, unless they overflowed."""
    if scaling.scale is None:
        return
    inverse = scaling.scale.reciprocal()
    if scaling.overflowed is not None:
        inverse = inverse.where(scaling.overflowed == 0, 1)
    alike = defaultdict(list)
    for gradient in (local_part(each.grad) for each in parameters if each.grad is not None):
        alike[gradient.device, gradient.dtype].append(gradient)
    for (place, _), gradients in alike.items():
        unused = torch.zeros((), dtype=torch.float32, device=place)
        torch._amp_foreach_non_finite_check_and_unscale_(gradients, unused, inverse.to(place))
