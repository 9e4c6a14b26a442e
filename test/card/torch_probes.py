"""What only a real card can show of Kiln's AdamW. check-card runs each probe in its own process."""

import argparse
import ctypes
import itertools
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

from kiln_compute.torch import AdamW, clip_grad_norm_

CYCLES_A_SECOND = 2e9
STATE_DTYPES = torch.float32, torch.bfloat16, torch.int8


def parameters(
    count: int, size: int, dtype: torch.dtype = torch.float32, device: str = "cuda"
) -> list[torch.Tensor]:
    """The same values on every device. Gradients start off alignment, as in DDP's buckets."""
    torch.manual_seed(0)
    made = [torch.randn(size).to(device, dtype).requires_grad_() for _ in range(count)]
    for parameter in made[:-1]:
        parameter.grad = torch.randn(size + 1).to(device, dtype)[1:]
    made[-1].grad = torch.randn(size).to(device, dtype)
    return made


def keep_stream_busy(seconds: float) -> None:
    torch.cuda._sleep(int(seconds * CYCLES_A_SECOND))


def seconds_for(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def on_new_thread(work: Callable[[], object]) -> None:
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()


def steps_taken(optimizer: AdamW) -> int:
    return int(optimizer.state_dict()["state"][0]["step"])


def trained(size: int, dtype: torch.dtype, device: str, **options: Any) -> torch.Tensor:
    """Three steps, with a checkpoint before the last on a card."""
    tensors = parameters(2, size, dtype, device)
    optimizer = AdamW(tensors, max_grad_norm=1.0, **options)
    for step in range(3):
        if step == 2 and device == "cuda":
            saved, optimizer = optimizer.state_dict(), AdamW(tensors)
            optimizer.load_state_dict(saved)
        optimizer.step()
    assert steps_taken(optimizer) == 3
    return torch.cat([optimizer.master(each) for each in tensors]).cpu().view(torch.uint8)


def hosts_bits() -> None:
    dtypes = torch.float32, torch.float16, torch.bfloat16
    for dtype, state_dtype in itertools.product(dtypes, STATE_DTYPES):
        for size in 1, 4099, 3_000_001:
            options = {"state_dtype": state_dtype, "amsgrad": size == 4099}
            on_card, on_host = (trained(size, dtype, each, **options) for each in ("cuda", "cpu"))
            assert torch.equal(on_card, on_host), f"{size} of {dtype} differ, with {options}"


def scaled_step(optimizer: Any, scaler: Any, tensors: list[torch.Tensor], weight: float) -> None:
    optimizer.zero_grad()
    scaler.scale(weight * sum(each.square().sum() for each in tensors)).backward()
    scaler.step(optimizer)
    scaler.update()


def as_pytorch() -> None:
    """Beside a float64 tensor: under a GradScaler, and with the norm of two devices."""
    results = []
    for kind in AdamW, torch.optim.AdamW:
        tensors = [*parameters(2, 5000), *parameters(1, 3, torch.float64)]
        optimizer, scaler = kind(tensors, lr=0.1, eps=1, fused=True), torch.amp.GradScaler()
        for weight in 1, math.inf, 2:
            scaled_step(optimizer, scaler, tensors, weight)
        unscaled = [each.grad.clone() for each in tensors if each.grad is not None]

        tensors += parameters(1, 700, device="cpu")
        if kind is AdamW:
            AdamW(tensors, lr=0.1, eps=1, max_grad_norm=9.0).step()
        else:
            torch.nn.utils.clip_grad_norm_(tensors, 9.0)
            kind(tensors, lr=0.1, eps=1).step()
        results.append(tensors + unscaled)
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-5)


def never_waits() -> None:
    tensors = parameters(20, 1000)
    with_float64 = [*tensors, *parameters(1, 3, torch.float64)]
    scaler = torch.amp.GradScaler()
    guarded = AdamW(with_float64, max_grad_norm=1.0, skip_nonfinite=True)
    fused = AdamW(tensors, fused=True)
    calls: dict[str, Callable[[], object]] = {
        "clip_grad_norm_": lambda: clip_grad_norm_(tensors, 1.0),
        "last_grad_norm": lambda: (guarded.step(), guarded.last_grad_norm, guarded.skipped_steps),
        "a GradScaler and max_grad_norm": lambda: scaled_step(guarded, scaler, with_float64, 1),
        "a GradScaler and fused": lambda: scaled_step(fused, scaler, tensors, 1),
        "resting tensors": lambda: scaled_step(guarded, scaler, tensors[:5], 1),
    }
    for name, call in calls.items():
        call()  # CUDA loads each kernel at its first use, and waits then.
        keep_stream_busy(1)
        for _ in range(3):
            call()
        assert not torch.cuda.current_stream().query(), f"{name} waited"
        torch.cuda.synchronize()


def full_cache() -> None:
    """A first step succeeds where PyTorch's cache holds all of the card's free memory."""
    tensors = parameters(4, 1 << 22)
    torch.optim.AdamW(tensors, fused=True).step()
    blocks = []
    for size in 1 << 30, 1 << 24, 1 << 20:
        try:
            while True:
                blocks.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
        except torch.OutOfMemoryError:
            continue
    blocks.clear()
    torch.optim.AdamW(tensors, fused=True).step()
    print(f"PyTorch steps with {torch.cuda.mem_get_info()[0]} bytes free")
    optimizer = AdamW(tensors, max_grad_norm=1.0)
    optimizer.step()
    assert steps_taken(optimizer) == 1


def busy_card() -> None:
    """Only first calls, which load modules and pin memory, may wait for another stream."""
    tensors = parameters(300, 1000)
    optimizer = AdamW(tensors, max_grad_norm=1.0)
    calls: dict[str, Callable[[], object]] = {
        "first step": optimizer.step,
        "second step": optimizer.step,
        "first clip": lambda: clip_grad_norm_(tensors, 1.0),
        "new optimizer": lambda: AdamW(tensors).step(),
    }
    other = torch.cuda.Stream()
    waited = []
    for name, call in calls.items():
        torch.cuda.synchronize()
        with torch.cuda.stream(other):
            keep_stream_busy(2)
        print(f"{name}: {seconds_for(call):.3f} s")
        if other.query():
            waited.append(name)
    print(f"the other stream's work ended during: {waited}")
    assert "second step" not in waited

    # Behind a busy stream, steps fill the driver's queue and make Kiln pin another block.
    keep_stream_busy(3)
    seconds, index = max((seconds_for(optimizer.step), index) for index in range(200))
    print(f"of 200 queued steps, number {index} was the slowest: {seconds:.3f} s")


def slow_neighbour() -> None:
    """The client's work may outlast KILN_DEVICE_TIMEOUT, as a rank's wait for its peers does."""
    optimizer = AdamW(parameters(4, 1000), max_grad_norm=1.0)
    optimizer.step()
    keep_stream_busy(4)
    optimizer.step()
    print(f"the norm is {optimizer.last_grad_norm}")
    assert steps_taken(optimizer) == 2


def graph_capture() -> None:
    """A step leaves another thread's capture whole, and within a capture Kiln refuses it."""
    optimizer = AdamW(parameters(4, 1000))
    optimizer.step()
    counter = torch.zeros(1, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        counter += 1
        on_new_thread(optimizer.step)
    graph.replay()
    assert counter.item() == 1

    refusal = ""
    try:
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            counter += 1
            optimizer.step()
    except Exception as error:
        refusal = f"{error!r}, after {error.__context__!r}"
    assert "Kiln" in refusal and "captur" in refusal, refusal or "the step was captured"
    optimizer.step()
    assert steps_taken(optimizer) == 3


def threads_and_exit() -> None:
    """A new thread, a side stream and forked workers; then an exit with work still queued."""
    optimizer = AdamW(parameters(4, 1000), max_grad_norm=1.0)
    on_new_thread(optimizer.step)
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        optimizer.step()
    torch.cuda.current_stream().wait_stream(side)
    dataset = torch.utils.data.TensorDataset(torch.ones(8))
    loader = torch.utils.data.DataLoader(dataset, num_workers=2, multiprocessing_context="fork")
    assert sum(batch.item() for (batch,) in loader) == 8
    assert steps_taken(optimizer) == 2
    keep_stream_busy(1)
    optimizer.step()


def time_queued_steps(count: int, size: int, dtype: torch.dtype) -> None:
    tensors = parameters(count, size, dtype)
    for tensor in tensors:
        tensor.grad = torch.randn_like(tensor)
    fused = torch.optim.AdamW(tensors, fused=True)
    steps: dict[str, Callable[[], object]] = {
        **{
            f"Kiln with {each}": AdamW(tensors, max_grad_norm=1.0, state_dtype=each).step
            for each in STATE_DTYPES
        },
        "PyTorch": lambda: (torch.nn.utils.clip_grad_norm_(tensors, 1.0), fused.step()),
    }
    for name, step in steps.items():
        step()
        torch.cuda.synchronize()
        host = sum(seconds_for(step) for _ in range(20)) / 20
        whole = host + seconds_for(torch.cuda.synchronize) / 20
        print(f"{count} x {size} {dtype}, {name}: host {1e3 * host:.2f}, all {1e3 * whole:.2f} ms")


def queued_steps() -> None:
    """Times steps that the host queues ahead. Where both times are equal, the host is the bound."""
    for count, size in (148, 840_000), (1000, 20_000):
        for dtype in torch.float32, torch.bfloat16:
            time_queued_steps(count, size, dtype)


def freed_memory() -> None:
    """Times a large buffer's fill, and shows when its memory is free for PyTorch again."""
    library = ctypes.CDLL(str(Path(__file__).parents[1] / "lib/libkiln.so"))
    library.kiln_last_error.restype = ctypes.c_char_p

    def call(name: str, *arguments: object) -> None:
        seconds = seconds_for(lambda: succeed(getattr(library, name)(*arguments)))
        print(f"{name}: {seconds:.3f} s, and then {torch.cuda.mem_get_info()[0] >> 20} MiB free")

    def succeed(status: int) -> None:
        assert status == 0, library.kiln_last_error()

    torch.zeros(1, device="cuda")  # This makes the card's context current.
    context, buffer = ctypes.c_void_p(), ctypes.c_void_p()
    size = ctypes.c_uint64(torch.cuda.mem_get_info()[0] // 4 | 1)
    call("kiln_context_create_on_stream", None, None, ctypes.byref(context))
    call("kiln_buffer_create", context, size, ctypes.byref(buffer))
    call("kiln_context_finish", context)
    library.kiln_buffer_destroy(buffer)
    print(f"kiln_buffer_destroy: {torch.cuda.mem_get_info()[0] >> 20} MiB free")
    call("kiln_context_finish", context)


PROBES = [
    hosts_bits,
    as_pytorch,
    never_waits,
    full_cache,
    busy_card,
    slow_neighbour,
    graph_capture,
    threads_and_exit,
    queued_steps,
    freed_memory,
]


def main() -> None:
    by_name = {probe.__name__: probe for probe in PROBES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probe", choices=by_name)
    probe = by_name[parser.parse_args().probe]
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}", flush=True)
    probe()


if __name__ == "__main__":
    main()
