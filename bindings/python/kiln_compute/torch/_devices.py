"""The context that works on a tensor, which follows from where the tensor lies."""

import ctypes
import functools
import os

import torch

from kiln_compute import _native
from kiln_compute.context import Context

_importing_process = os.getpid()


def device_for(place: torch.device, provider: int | None = None) -> _native.Device:
    """`provider` is for CPU tensors, which by default go to the host."""
    if place.type == "cpu":
        torch.get_num_threads()  # On a new thread, this tells OpenMP of the user's setting.
        return _on_host(os.getpid()) if provider is None else _on_provider(provider)
    if place.type == "cuda" and torch.version.hip is None:
        return _on_stream(torch.cuda.current_stream(place))
    raise NotImplementedError(
        f"Kiln works on CPU and CUDA tensors, and would have to copy those on {place}"
    )


@functools.cache
def _on_host(process: int) -> _native.Device:
    # After a fork, OpenMP would wait for threads that only the parent has.
    return _native.Device.on_host(0, _openmp() if process == _importing_process else 0)


def _openmp() -> int:
    """Returns the address of the function that runs work on PyTorch's threads, or 0.

    Those threads spin for a while after each operation, and would take cores from any others.
    """
    parallel = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    if parallel is None:
        return 0
    return ctypes.cast(parallel, ctypes.c_void_p).value or 0


@functools.cache
def _on_provider(provider: int) -> _native.Device:
    return Context(provider)._device


@functools.cache
def _on_stream(stream: torch.cuda.Stream) -> _native.Device:
    with torch.cuda.device(stream.device):
        # The default stream is that of the thread's CUDA context, and any call of CUDA's sets it.
        stream.query()
        return _native.Device.on_stream(stream.cuda_stream)
