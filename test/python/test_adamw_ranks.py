"""Training on several gloo ranks over loopback, beside PyTorch's optimizer and clipping."""

import copy
import functools
import math
import os
from datetime import timedelta
from unittest import mock

import pytest
import torch
import torch.distributed as dist
from manual import from_manual
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_optimizer_state_dict
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, ShardingStrategy, fully_shard
from torch.distributed.fsdp.sharded_grad_scaler import ShardedGradScaler
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.distributed.tensor import DTensor
from torch.distributed.tensor.parallel import (
    ColwiseParallel,
    RowwiseParallel,
    SequenceParallel,
    parallelize_module,
)
from torch.distributed.tensor.placement_types import Replicate, Shard
from torch_support import STATE_DTYPES

from kiln_compute.torch import AdamW

LIMIT = 0.5


def serve(rank, size, folder, scenarios):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    os.chdir(folder)
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{folder}/meet", timedelta(seconds=60), size, rank)
    for scenario in scenarios:
        scenario()
    dist.barrier()
    # After FSDP1, gloo often aborts while the interpreter exits, with PyTorch's optimizer too.
    os._exit(0)


def run(size, folder, *scenarios):
    torch.multiprocessing.spawn(serve, (size, str(folder), scenarios), size)


def new_model(dtype=torch.float32):
    """Its shards are uneven, and those of the last layer are empty on all ranks but the first."""
    torch.manual_seed(0)
    layers = [torch.nn.LayerNorm(6), torch.nn.Linear(6, 8), torch.nn.Tanh(), torch.nn.Linear(8, 7)]
    return torch.nn.Sequential(*layers, torch.nn.Linear(7, 1)).to(dtype)


def whole(tensor):
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor


def weights_of(model):
    return torch.cat([whole(each).detach().flatten() for each in model.parameters()])


def backward(model, step):
    """Every rank has the same batch, so that one process can stand for them all."""
    torch.manual_seed(step)
    model.zero_grad()
    inputs = torch.randn(4, 4, 6).to(next(model.parameters()).dtype)
    (model(inputs) - 5 * (step % 2)).square().mean().backward()


def train(model, optimizer, steps):
    for step in steps:
        backward(model, step)
        optimizer.step()


def assert_trains_as_pytorch(model, optimizer, order=2, collectives=1, read=weights_of):
    alone = new_model()
    theirs = torch.optim.AdamW(alone.parameters(), lr=0.01, eps=1e-3)
    for step in range(6):
        backward(alone, step)
        norm = torch.nn.utils.clip_grad_norm_(alone.parameters(), LIMIT, order)
        theirs.step()
        optimizer.zero_grad()
        backward(model, step)
        with mock.patch.object(dist, "all_reduce", wraps=dist.all_reduce) as all_reduce:
            optimizer.step()
        assert all_reduce.call_count == collectives
        torch.testing.assert_close(getattr(optimizer, "optim", optimizer).last_grad_norm, norm)
    torch.testing.assert_close(read(model), weights_of(alone), rtol=0, atol=1e-5)


def kiln(parameters, **options):
    return AdamW(parameters, **{"lr": 0.01, "eps": 1e-3, "max_grad_norm": LIMIT, **options})


def sharded(model, mesh=None):
    return fully_shard(model, mesh=mesh or init_device_mesh("cpu", (dist.get_world_size(),)))


def tensor_parallel(mesh):
    """The first layer's gradients are partial sums, and the last layer is plain."""
    plan = {
        "0": SequenceParallel(use_local_output=True),
        "1": ColwiseParallel(input_layouts=Shard(1)),
        "3": RowwiseParallel(output_layouts=Replicate()),
    }
    model = parallelize_module(new_model(), mesh, plan)
    model[0].register_forward_pre_hook(
        lambda _, inputs: inputs[0].chunk(mesh.size(), 1)[mesh.get_local_rank()], prepend=True
    )
    return model


def ddp():
    model = torch.nn.parallel.DistributedDataParallel(new_model(), gradient_as_bucket_view=True)
    assert_trains_as_pytorch(model, kiln(model.parameters()), collectives=0)


def fsdp2():
    for order in 2, 1, math.inf, 3:
        model = sharded(new_model())
        assert_trains_as_pytorch(model, kiln(model.parameters(), norm_type=order), order)


def tensor_parallelism():
    model = tensor_parallel(init_device_mesh("cpu", (2,)))
    assert_trains_as_pytorch(model, kiln(model.parameters()))


def flattened(model, **options):
    return FullyShardedDataParallel(model, device_id=torch.device("cpu"), **options)


def summoned_weights(model):
    with FullyShardedDataParallel.summon_full_params(model):
        return weights_of(model)


def fsdp1():
    for original, ignores in (True, False), (False, False), (True, True):
        inner = new_model()
        model = flattened(inner, use_orig_params=original, ignored_modules=[inner[4]] * ignores)
        with pytest.raises(ValueError, match="max_grad_norm .* Give shard_group"):
            kiln(model.parameters()).step()
        optimizer = kiln(model.parameters(), shard_group=model.process_group)
        assert_trains_as_pytorch(model, optimizer, read=summoned_weights)


def fsdp1_without_shards():
    for original, group in (True, None), (False, None), (True, dist.group.WORLD):
        strategy = ShardingStrategy.NO_SHARD
        model = flattened(new_model(), use_orig_params=original, sharding_strategy=strategy)
        optimizer = kiln(model.parameters(), shard_group=group)
        assert_trains_as_pytorch(model, optimizer, collectives=0, read=summoned_weights)


def fsdp1_with_shards_in_some_units():
    for original in True, False:
        inner = new_model()
        inner[1] = flattened(inner[1], use_orig_params=original)
        strategy = ShardingStrategy.NO_SHARD
        model = flattened(inner, use_orig_params=original, sharding_strategy=strategy)
        with pytest.raises(ValueError, match="Give shard_group"):
            kiln(model.parameters()).step()
        optimizer = kiln(model.parameters(), shard_group=model.process_group)
        assert_trains_as_pytorch(model, optimizer, read=summoned_weights)


def one_ranks_overflow_skips_the_step_of_all():
    flat, plain = flattened(new_model()), new_model()
    for model, scaler in (flat, ShardedGradScaler("cpu")), (plain, torch.amp.GradScaler("cpu")):
        optimizer = kiln(model.parameters(), shard_group=dist.group.WORLD)
        before = weights_of(model)
        scaler.scale(model(torch.ones(6)).sum()).backward()
        if dist.get_rank() == 0:
            next(model.parameters()).grad[0] = math.nan
        scaler.step(optimizer)
        scaler.update()
        assert torch.equal(weights_of(model), before)
        assert model is plain or scaler.get_scale() == 2**15


def zero():
    for kind in kiln, functools.partial(AdamW, eps=1e-3, max_grad_norm=LIMIT):
        model = new_model()
        assert_trains_as_pytorch(model, ZeroRedundancyOptimizer(model.parameters(), kind, lr=0.01))

    # One rank has no parameter at all.
    weight = torch.nn.Parameter(torch.zeros(4))
    weight.grad = torch.ones(4)
    optimizer = ZeroRedundancyOptimizer([weight], AdamW, max_grad_norm=LIMIT)
    optimizer.step()
    assert optimizer.optim.last_grad_norm == 2
    assert copy.deepcopy(optimizer.optim).shard_group is dist.group.WORLD


def one_ranks_nan_skips_the_step_of_all():
    model = sharded(new_model())
    optimizer, before = kiln(model.parameters(), skip_nonfinite=True), weights_of(model)
    backward(model, 0)
    if dist.get_rank() == 1:
        model[1].weight.grad.to_local()[0, 0] = math.nan
    optimizer.step()
    assert torch.equal(weights_of(model), before)
    assert optimizer.skipped_steps == 1


def with_recipe(name, model, optimizer, folder):
    names = {}
    exec(from_manual("pytorch.md", "torch.distributed.checkpoint"), names)
    names[name](model, optimizer, folder)


def resuming():
    cases = [(torch.float32, torch.float32), *((torch.bfloat16, each) for each in STATE_DTYPES)]
    for dtype, state_dtype in cases:
        models = sharded(new_model(dtype)), sharded(new_model(dtype))
        optimizers = [kiln(each.parameters(), state_dtype=state_dtype) for each in models]
        train(models[0], optimizers[0], range(3))
        with_recipe("save", models[0], optimizers[0], f"{dtype} {state_dtype}")
        with_recipe("load", models[1], optimizers[1], f"{dtype} {state_dtype}")
        masters = []
        for model, optimizer in zip(models, optimizers, strict=True):
            train(model, optimizer, range(3, 6))
            masters.append([whole(optimizer.master(each)) for each in model.parameters()])
        torch.testing.assert_close(*masters, rtol=0, atol=0)


def gathered_checkpoints():
    options = StateDictOptions(full_state_dict=True, cpu_offload=True)
    for wrap in sharded, functools.partial(flattened, use_orig_params=True):
        for state_dtype in STATE_DTYPES:
            model = wrap(new_model(torch.bfloat16))
            optimizer = AdamW(model.parameters(), state_dtype=state_dtype)
            train(model, optimizer, [0])
            saved = get_optimizer_state_dict(model, optimizer, options=options)
            if dist.get_rank() == 0:
                entries = saved["state"]["1.weight"]
                assert entries["master_param"].shape == entries["exp_avg"].shape == (8, 6)


def each_class_loads_the_others_checkpoint():
    for kinds in (torch.optim.AdamW, kiln), (kiln, torch.optim.AdamW):
        models = sharded(new_model(torch.bfloat16)), sharded(new_model(torch.bfloat16))
        first, second = (kind(each.parameters()) for kind, each in zip(kinds, models, strict=True))
        train(models[0], first, range(3))
        with_recipe("save", models[0], first, kinds[0].__name__)
        with_recipe("load", models[1], second, kinds[0].__name__)
        states = [each.state_dict()["state"][2] for each in (first, second)]
        assert states[1]["step"] == 3
        assert torch.equal(*(whole(state["exp_avg_sq"]).bfloat16() for state in states))
        assert torch.equal(*map(weights_of, models))
        if kinds[1] is kiln:
            assert second.max_grad_norm == LIMIT
            weight = models[1][1].weight
            assert torch.equal(whole(second.master(weight)), whole(weight).float())
        train(models[1], second, [3])


def two_axes():
    mesh = init_device_mesh("cpu", (2, 2), mesh_dim_names=("data", "tensor"))
    for model in sharded(new_model(), mesh), sharded(tensor_parallel(mesh["tensor"]), mesh["data"]):
        assert_trains_as_pytorch(model, kiln(model.parameters()))

    # DDP would not add up the partial gradients of sequence parallelism.
    plan = {"1": ColwiseParallel(), "3": RowwiseParallel()}
    under_ddp = torch.nn.parallel.DistributedDataParallel(
        parallelize_module(new_model(), mesh["tensor"], plan), device_mesh=mesh["data"]
    )
    for model in tensor_parallel(mesh["tensor"]), under_ddp:
        with pytest.raises(ValueError, match="has 2 of the 4 ranks. Give shard_group"):
            kiln(model.parameters()).step()
        optimizer = kiln(model.parameters(), shard_group=mesh.get_group("tensor"))
        assert_trains_as_pytorch(
            model, optimizer, read=functools.partial(gathered_weights, optimizer)
        )


def gathered_weights(optimizer, model):
    """DDP has put each DTensor's local part in its place, and hides those from the model."""
    parts = []
    for each in optimizer.param_groups[0]["params"]:
        spec = getattr(each, "_st_info", None)
        parts.append(DTensor.from_local(each, spec.mesh, spec.placements) if spec else each)
    return torch.cat([whole(each).detach().flatten() for each in parts])


def test_every_kind_of_parallelism_clips_by_the_whole_models_norm(tmp_path):
    run(2, tmp_path, ddp, fsdp2, tensor_parallelism, fsdp1, fsdp1_without_shards, zero)


def test_fsdp1_may_mix_its_strategies(tmp_path):
    run(2, tmp_path, fsdp1_with_shards_in_some_units)


def test_ranks_skip_together(tmp_path):
    run(2, tmp_path, one_ranks_nan_skips_the_step_of_all, one_ranks_overflow_skips_the_step_of_all)


def test_distributed_checkpoints(tmp_path):
    run(2, tmp_path, resuming, gathered_checkpoints, each_class_loads_the_others_checkpoint)


def test_meshes_with_copies_and_two_axes(tmp_path):
    run(4, tmp_path, two_axes)
