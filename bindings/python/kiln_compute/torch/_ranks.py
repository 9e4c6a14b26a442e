"""How a model's gradients are spread over the ranks of torch.distributed."""

import inspect
import math
import sys
from typing import Any

import torch
import torch.distributed as dist

from kiln_compute.torch._memory import is_dtensor, local_part


def local_gradient(parameter: Any) -> torch.Tensor | None:
    """Returns the part of the gradient that goes with this rank's part of the parameter."""
    gradient = parameter.grad
    if gradient is None:
        return None
    # Under tensor parallelism, a gradient may be a sum that has yet to be taken.
    if is_dtensor(gradient) and gradient.placements != parameter.placements:
        gradient = gradient.redistribute(parameter.device_mesh, parameter.placements)
    return local_part(gradient)


def enclosing_zero() -> Any:
    """Returns the ZeroRedundancyOptimizer that is making this optimizer, or None.

    It hands over one rank's share of the parameters, and nothing else shows that they are a share.
    """
    module = sys.modules.get("torch.distributed.optim")
    if module is None:
        return None
    frame = inspect.currentframe()
    while frame is not None:
        owner = frame.f_locals.get("self") if frame.f_code.co_varnames[:1] == ("self",) else None
        if isinstance(owner, module.ZeroRedundancyOptimizer):
            return owner
        frame = frame.f_back
    return None


class Ranks:
    """The ranks that together hold the model's gradients.

    Args:
        group: Those ranks, if the user or a ZeroRedundancyOptimizer has named them.
    """

    def __init__(self, parameters: list[Any], group: Any) -> None:
        meshes = {spec.mesh for each in parameters if (spec := _spec_of(each)) is not None}
        self._fsdp1_shards = _fsdp1_shards(parameters)
        self._mesh_size = max((mesh.size() for mesh in meshes), default=1)
        self._group = None
        if not dist.is_available() or not dist.is_initialized() or dist.get_world_size() == 1:
            return
        if not self._fsdp1_shards and any(map(is_of_fsdp1, parameters)):
            return
        if group is None:
            group = self._find_group(bool(meshes))
        if group is not None and dist.get_world_size(group) > 1:
            self._group = group

    def _find_group(self, has_meshes: bool) -> Any:
        if self._fsdp1_shards:
            raise _unknown(
                "FullyShardedDataParallel has flattened these parameters",
                "the model's process_group, or under NO_SHARD a group of this rank alone",
            )
        if has_meshes and self._mesh_size < dist.get_world_size():
            raise _unknown(
                f"the parameters' mesh has {self._mesh_size} of the {dist.get_world_size()} ranks",
                "the mesh's group if the others hold copies, and all ranks for a pipeline",
            )
        return dist.group.WORLD if has_meshes else None

    @property
    def are_several(self) -> bool:
        return self._group is not None

    def copies_of(self, parameter: Any) -> int:
        """How many ranks have the same gradient. Each rank of a mesh has a plain tensor whole."""
        if self._group is None:
            return 1
        if self._fsdp1_shards and id(parameter) not in self._fsdp1_shards:
            return int(dist.get_world_size(self._group))
        shards = 1
        if (spec := _spec_of(parameter)) is not None:
            axes = zip(spec.mesh.shape, spec.placements, strict=True)
            shards = math.prod(size for size, placement in axes if not placement.is_replicate())
        return int(self._mesh_size // shards)

    def gathered(self, norm: torch.Tensor) -> torch.Tensor:
        """Returns each rank's norm. A sum with zeros is exact, so all ranks get the same bits."""
        place = "cuda" if dist.get_backend(self._group) == "nccl" and norm.is_cpu else norm.device
        norms = norm.new_zeros(dist.get_world_size(self._group), device=place)
        norms[dist.get_rank(self._group)] = norm
        dist.all_reduce(norms, group=self._group)
        return norms.to(norm.device)


def _spec_of(parameter: Any) -> Any:
    """Returns a DTensor's mesh and placements, even if DDP has swapped in its local part."""
    return parameter._spec if is_dtensor(parameter) else getattr(parameter, "_st_info", None)


def is_of_fsdp1(parameter: torch.Tensor) -> bool:
    return any(getattr(parameter, mark, False) for mark in ("_is_flat_param", "_fsdp_flattened"))


def _fsdp1_shards(parameters: list[Any]) -> set[int]:
    """Returns the ids of FSDP1's parameters, except those of units that show they are NO_SHARD.

    A unit's parameters share one storage. Sharded ones are flat, and smaller than the whole.
    """

    def is_whole(parameter: Any) -> bool:
        whole_shape = getattr(parameter, "_unpadded_unsharded_size", None)
        return bool(
            parameter.dim() > 1 or (parameter.shape == whole_shape and parameter.numel() > 1)
        )

    units = [(each, each.untyped_storage().data_ptr()) for each in filter(is_of_fsdp1, parameters)]
    whole_units = {unit for each, unit in units if is_whole(each)}
    return {id(each) for each, unit in units if unit not in whole_units}


def _unknown(cause: str, answer: str) -> ValueError:
    return ValueError(
        f"max_grad_norm and skip_nonfinite need the whole model's norm, but {cause}. "
        f"Give shard_group, the process group whose ranks together hold the model: {answer}"
    )
