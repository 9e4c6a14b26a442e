"""Kiln sees a tensor as consecutive elements. These tell when that is right, and make it so."""

import math

import torch
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from kiln_compute import _native
from kiln_compute.errors import InvalidArgumentError

READER = _native.TensorReader(torch.Tensor, to_dlpack)

TYPES = (torch.float32, torch.complex64, torch.float16, torch.bfloat16)
NORM_CODES = {2.0: 0, 1.0: 1, math.inf: 2}
"""KILN_NORM_* for each order."""


def is_plain(tensor: torch.Tensor) -> bool:
    """Subclasses such as DTensor may keep their elements anywhere."""
    is_plain_class = type(tensor) is torch.Tensor or issubclass(type(tensor), torch.nn.Parameter)
    return is_plain_class and tensor.layout is torch.strided


def _holds_its_values(tensor: torch.Tensor) -> bool:
    # PyTorch may only note that a tensor is negated, conjugated or all zeros.
    return (
        not tensor.is_neg()
        and not tensor.is_conj()
        and (tensor.data_ptr() != 0 or tensor.numel() == 0)
    )


def is_dense(tensor: torch.Tensor) -> bool:
    """Returns whether the tensor's values fill a stretch of memory, in any order."""
    if not _holds_its_values(tensor):
        return False
    if tensor.is_contiguous():
        return True
    filled = 1
    for stride, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if size != 1 and stride != filled:
            return False
        filled *= size
    return True


def _require_storage(tensor: torch.Tensor) -> None:
    # Code that offloads tensors resizes their storage to nothing, and PyTorch would still read it.
    if tensor.numel() != 0 and tensor.data_ptr() == 0 and not tensor._is_zerotensor():
        raise RuntimeError("a tensor's storage has been freed")


def dense_copy(tensor: torch.Tensor) -> torch.Tensor:
    _require_storage(tensor)
    return torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device).copy_(tensor)


class Layout:
    """The shape, order and device of a dense tensor, which others are made to match."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.shape = tensor.shape
        self.strides = tensor.stride()
        self.device = tensor.device

    def empty(self, dtype: torch.dtype) -> torch.Tensor:
        return torch.empty_strided(self.shape, self.strides, dtype=dtype, device=self.device)

    def adopt(self, tensor: torch.Tensor, dtype: torch.dtype, name: str) -> torch.Tensor:
        """Returns the tensor if it has this layout and type, and otherwise a copy that has."""
        if tensor.shape != self.shape or tensor.device != self.device:
            raise RuntimeError(
                f"{name} has the shape {tuple(tensor.shape)} on {tensor.device}, "
                f"but its parameter has {tuple(self.shape)} on {self.device}"
            )
        if tensor.dtype is dtype and self._has_order_of(tensor) and _holds_its_values(tensor):
            return tensor
        _require_storage(tensor)
        return self.empty(dtype).copy_(tensor)

    def _has_order_of(self, tensor: torch.Tensor) -> bool:
        strides = tensor.stride()
        if strides == self.strides:
            return True
        triples = zip(self.shape, strides, self.strides, strict=True)
        return all(size == 1 or theirs == ours for size, theirs, ours in triples)


def require_apart(tensor: torch.Tensor, others: list[torch.Tensor]) -> None:
    """For a tensor with gaps, which the library sees only as a copy."""
    storage = tensor.untyped_storage()

    def bytes_of(each: torch.Tensor, marks: torch.Tensor) -> torch.Tensor:
        size = each.element_size()
        strides = [size * stride for stride in each.stride()]
        return marks.as_strided(
            [*each.shape, size], [*strides, 1], size * int(each.storage_offset())
        )

    sharing = [
        each
        for each in others
        if each is not tensor and each.untyped_storage().data_ptr() == storage.data_ptr()
    ]
    if sharing:
        marks = torch.zeros(storage.nbytes(), dtype=torch.bool, device="cpu")
        bytes_of(tensor, marks).fill_(True)
        if any(bytes_of(each, marks).any() for each in sharing):
            raise InvalidArgumentError("two parameters overlap")
