"""Kiln sees a tensor as consecutive elements. These tell when that is right, and make it so."""

import sys
from collections.abc import Iterable
from typing import Any

import torch
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from kiln_compute import _native
from kiln_compute.torch._devices import is_reached

READER = _native.TensorReader(torch.Tensor, torch.nn.Parameter, to_dlpack)

TYPES = (torch.float32, torch.complex64, torch.float16, torch.bfloat16)


def is_dtensor(tensor: torch.Tensor) -> bool:
    # Importing that module takes a second, and without it there is no such tensor.
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(tensor, module.DTensor)


def local_part(tensor: Any) -> torch.Tensor:
    """Returns this rank's part of a DTensor, and any other tensor as it is."""
    part: torch.Tensor = tensor._local_tensor if is_dtensor(tensor) else tensor
    # The result of a collective may still be on its way.
    wait = getattr(part, "wait", None)
    return part if wait is None else wait()


def has_kernel(tensor: torch.Tensor) -> bool:
    """Subclasses may keep their elements anywhere, and give operations any meaning."""
    is_plain = type(tensor) is torch.Tensor or issubclass(type(tensor), torch.nn.Parameter)
    return (
        is_plain
        and not torch.nn.parameter.is_lazy(tensor)
        and tensor.layout is torch.strided
        and tensor.dtype in TYPES
        and is_reached(tensor.device)
    )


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


def require_storage(tensor: torch.Tensor) -> torch.Tensor:
    # Code that offloads tensors resizes their storage to nothing, and PyTorch would still read it.
    is_freed = has_kernel(tensor) and tensor.numel() != 0 and tensor.data_ptr() == 0
    if is_freed and not tensor._is_zerotensor():
        raise RuntimeError("a tensor's storage has been freed")
    return tensor


def dense_copy(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty_like(tensor).copy_(require_storage(tensor))


def in_memory_order(dense: torch.Tensor) -> torch.Tensor:
    """Returns a flat view."""
    return dense.as_strided([dense.numel()], [1])


def require_like(tensor: torch.Tensor, model: torch.Tensor, name: str) -> None:
    if tensor.shape != model.shape or tensor.device != model.device:
        raise RuntimeError(
            f"{name} has the shape {tuple(tensor.shape)} on {tensor.device}, "
            f"but its parameter has {tuple(model.shape)} on {model.device}"
        )


def fits(tensor: torch.Tensor, model: torch.Tensor, dtype: torch.dtype) -> bool:
    """Whether it has this type, and the shape, order and device of the dense model."""
    if tensor.dtype is not dtype or tensor.shape != model.shape or tensor.device != model.device:
        return False
    triples = zip(model.shape, tensor.stride(), model.stride(), strict=True)
    has_its_order = all(size == 1 or theirs == ours for size, theirs, ours in triples)
    return has_its_order and _holds_its_values(tensor)


def overlapping(tensors: Iterable[torch.Tensor]) -> set[int]:
    """Returns the indexes of the tensors whose stretches of memory meet another's."""
    extents = []
    for index, tensor in enumerate(tensors):
        if tensor.numel() != 0 and (begin := tensor.data_ptr()) != 0:
            pairs = zip(tensor.shape, tensor.stride(), strict=True)
            last = sum((size - 1) * stride for size, stride in pairs)
            end = begin + (last + 1) * tensor.element_size()
            extents.append((tensor.get_device(), begin, end, index))
    found = set()
    reach, owner = (-1, 0), 0
    for device, begin, end, index in sorted(extents):
        if (device, begin) < reach:
            found |= {owner, index}
        if (device, end) > reach:
            reach, owner = (device, end), index
    return found
