"""One parameter and its state, in the form that Kiln needs."""

from typing import Any

import torch

from kiln_compute.torch._memory import READER, TYPES, Layout, dense_copy, is_dense, is_plain

State = dict[str, Any]


def state_type(parameter: torch.Tensor) -> torch.dtype:
    """Returns the type of its moments, and of the master copy of a 16-bit parameter."""
    return torch.complex64 if parameter.is_complex() else torch.float32


def require_supported(parameter: torch.Tensor) -> None:
    if not is_plain(parameter):
        raise TypeError(
            f"Kiln's AdamW takes neither sparse tensors nor subclasses, "
            f"and this is a {type(parameter).__name__} with the layout {parameter.layout}"
        )
    if parameter.dtype not in TYPES:
        raise TypeError(
            f"Kiln's AdamW takes float32, complex64, float16 and bfloat16, not {parameter.dtype}"
        )


class Slot:
    """It fills in the state that is missing, and brings the rest into the parameter's layout.

    It holds none of the state's tensors itself, so that moving those elsewhere frees their memory.
    """

    def __init__(self, parameter: torch.Tensor, state: State, group: int, amsgrad: bool) -> None:
        self.parameter = parameter
        self.state = state
        self.group = group
        # A parameter with gaps is updated in this copy.
        self._staging = None if is_dense(parameter) else dense_copy(parameter)
        self._weights = parameter if self._staging is None else self._staging
        self.layout = Layout(self._weights)
        self._has_master = parameter.dtype is not state_type(parameter)
        self.has_gaps = self._staging is not None
        self.has_copy = self._has_master or self.has_gaps

        self.keys = ["exp_avg", "exp_avg_sq"]
        if amsgrad:
            self.keys.append("max_exp_avg_sq")
        if self._has_master:
            self.keys.append("master_param")
        dtype = state_type(parameter)
        missing = {"step", "exp_avg", "exp_avg_sq"} - state.keys()
        if 0 < len(missing) < 3:
            raise KeyError(f"a parameter's state lacks {' and '.join(sorted(missing))}")
        state.setdefault("step", 0)
        for key in self.keys:
            if key in state:
                state[key] = self.layout.adopt(state[key], dtype, key)
            else:
                state[key] = self.layout.empty(dtype).zero_()
        self._fingerprint = self._take_fingerprint()

    def _take_fingerprint(self) -> bytes:
        return READER.fingerprint([self.parameter, *map(self.state.get, self.keys)])

    def is_intact(self, state: State | None) -> bool:
        """Whether the parameter and its state still lie where they did."""
        return (
            state is self.state
            and "step" in state
            and self._take_fingerprint() == self._fingerprint
        )

    def arrays(self) -> list[torch.Tensor | None]:
        """Returns p, m, v, max_v and p_copy, as the C API names them."""
        bound = {key: self.state[key] for key in self.keys}
        return [
            bound.get("master_param", self._weights),
            bound["exp_avg"],
            bound["exp_avg_sq"],
            bound.get("max_exp_avg_sq"),
            self._weights if self._has_master else None,
        ]

    def adopt_gradient(self, gradient: torch.Tensor) -> torch.Tensor:
        """Returns the gradient in the parameter's order, and in a type that Kiln reads."""
        if gradient.layout is not torch.strided:
            raise RuntimeError(
                "Adam does not support sparse gradients, please consider SparseAdam instead"
            )
        if not is_plain(gradient):
            raise TypeError(f"Kiln's AdamW takes plain gradients, not a {type(gradient).__name__}")
        is_readable = (
            gradient.dtype in TYPES and gradient.is_complex() == self.parameter.is_complex()
        )
        dtype = gradient.dtype if is_readable else state_type(self.parameter)
        return self.layout.adopt(gradient, dtype, "a gradient")

    def refresh_copy(self) -> None:
        """Before a step, takes in what others have written to the parameter."""
        if self._staging is not None:
            self._staging.copy_(self.parameter)
        if not self._has_master:
            return
        # Values are compared, since a write through .data leaves no other trace. On a card, asking
        # whether any has changed would wait.
        master = self.state["master_param"]
        rounded = master.to(self.parameter.dtype)
        if not (master.is_cpu and torch.equal(rounded, self.parameter)):
            torch.where(rounded == self.parameter, master, self.parameter, out=master)

    def write_back(self) -> None:
        """After a step, fills a parameter that has gaps."""
        if self._staging is not None:
            self.parameter.copy_(self._staging)
