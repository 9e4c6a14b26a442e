"""kiln_compute.torch, beside PyTorch's own optimizer."""

import copy
import math
import os
import pickle
import signal
import time
import weakref

import pytest
import torch
from torch.testing._internal import common_optimizers
from torch_support import assert_same, copies, give_gradients, saved_and_loaded

from kiln_compute.errors import KilnWarning, OutOfMemoryError
from kiln_compute.torch import AdamW, _devices, clip_grad_norm_

(ADAMW_INFO,) = [info for info in common_optimizers.optim_db if info.optim_cls is torch.optim.AdamW]


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64, torch.bfloat16, torch.float16])
def test_pytorchs_own_inputs(dtype):
    inputs = common_optimizers._get_optim_inputs_including_global_cliquey_kwargs(
        "cpu", dtype, ADAMW_INFO, skip=("differentiable",)
    )
    assert len(inputs) >= 10
    for case in inputs:
        ours, theirs = copies(torch.randn(10, 5).to(dtype), torch.randn(7).to(dtype))
        # PyTorch is given the precision that Kiln's master copy has, and has no fused complex step.
        wide = torch.promote_types(dtype, torch.float32)
        theirs = [torch.nn.Parameter(each.detach().to(wide)) for each in theirs]
        optimizers = (
            AdamW(ours, **case.kwargs),
            torch.optim.AdamW(theirs, **{**case.kwargs, "fused": None}),
        )
        for _ in range(7):
            give_gradients(ours, theirs)
            for optimizer in optimizers:
                optimizer.step()
        torch.testing.assert_close(ours, [each.to(dtype) for each in theirs])
        saved = optimizers[0].state_dict()["state"]
        for index, (own, their) in enumerate(zip(ours, theirs, strict=True)):
            state = dict(saved[index])
            assert_same([state.pop("master_param", own)], [their])
            torch.testing.assert_close(state, optimizers[1].state[their])


def test_pytorchs_own_mistakes():
    for case in ADAMW_INFO.optim_error_inputs_func(device="cpu", dtype=torch.float32):
        arguments = case.optimizer_error_input
        expect = pytest.warns if issubclass(case.error_type, Warning) else pytest.raises
        with expect(case.error_type, match=case.error_regex):
            AdamW(arguments.params, **arguments.kwargs)


class Transformer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Embedding(50, 32)
        self.layers = torch.nn.ModuleList(
            torch.nn.TransformerEncoderLayer(32, 4, 64, 0.0, "gelu", batch_first=True)
            for _ in range(3)
        )
        self.head = torch.nn.Linear(32, 50, bias=False)
        torch.nn.init.normal_(self.embedding.weight, std=0.1)
        self.head.weight = self.embedding.weight

    def forward(self, tokens, layer_count):
        hidden = self.embedding(tokens)
        for layer in self.layers[:layer_count]:
            hidden = layer(hidden)
        return torch.nn.functional.cross_entropy(
            self.head(hidden).flatten(0, 1), (3 * tokens % 50).flatten()
        )


def train(model, classes):
    """Sixty steps, in equal stretches under each class, with a checkpoint between them."""
    losses, checkpoint = [], None
    for optimizer_class in classes:
        groups = [
            {"params": [each for each in model.parameters() if each.dim() > 1]},
            {
                "params": [each for each in model.parameters() if each.dim() == 1],
                "weight_decay": 0.0,
            },
        ]
        optimizer = optimizer_class(
            groups, **({"max_grad_norm": 0.5} if optimizer_class is AdamW else {})
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=60)
        if checkpoint:
            optimizer.load_state_dict(checkpoint[0])
            schedule.load_state_dict(checkpoint[1])
        for _ in range(60 // len(classes)):
            step = len(losses)
            tokens = torch.randint(50, (8, 12), generator=torch.Generator().manual_seed(step))
            optimizer.zero_grad()
            loss = model(tokens, 3 if step > 8 and step % 3 else 2)
            loss.backward()
            if optimizer_class is not AdamW:
                torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        checkpoint = saved_and_loaded(optimizer.state_dict()), schedule.state_dict()
    return losses


def test_a_transformer_trains_as_under_pytorch_with_checkpoints_each_way():
    model = Transformer()
    expected = train(copy.deepcopy(model), [torch.optim.AdamW])
    losses = train(model, [AdamW, torch.optim.AdamW, AdamW])
    assert expected[-1] < 0.8 * expected[0]
    assert losses == pytest.approx(expected, rel=0, abs=1e-5)


CHANGES = {
    "new memory": lambda optimizer, own: setattr(own, "data", own.data * 2),
    "another order": lambda optimizer, own: setattr(own, "data", own.data.t()),
    "a new moment": lambda optimizer, own: optimizer.state[own].update(
        exp_avg=torch.ones(4, 4).t()
    ),
    "a count set to zero": lambda optimizer, own: optimizer.state[own]["step"].zero_(),
    "a new count": lambda optimizer, own: optimizer.state[own].update(step=torch.tensor(50.0)),
    "no state": lambda optimizer, own: optimizer.state.clear(),
    "empty state": lambda optimizer, own: optimizer.state[own].clear(),
    "a tensor as the rate": lambda optimizer, own: optimizer.param_groups[0].update(
        lr=torch.tensor([0.3])
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_changes_between_steps_are_seen(change):
    ours, theirs = copies(torch.randn(4, 4), torch.randn(3))
    optimizers = AdamW(ours[:1], lr=0.1), torch.optim.AdamW(theirs[:1], lr=0.1)
    for step in range(5):
        give_gradients(ours, theirs)
        for optimizer, parameters in zip(optimizers, (ours, theirs), strict=True):
            optimizer.step()
            if step == 1:
                optimizer.add_param_group(
                    {"params": parameters[1:], "amsgrad": True, "maximize": True}
                )
            if step == 2:
                CHANGES[change](optimizer, parameters[0])
    assert_same(ours, theirs)


def test_a_parameter_without_a_gradient_is_untouched():
    (busy, resting), _ = copies(torch.ones(3), torch.ones(3))
    optimizer = AdamW([busy, resting], lr=0.1, weight_decay=0)
    assert optimizer.step(lambda: busy.sum().backward() or "loss") == "loss"
    for _ in range(8):
        optimizer.step()
    assert resting not in optimizer.state
    resting.grad = busy.grad
    optimizer.step()
    assert resting.tolist() == pytest.approx([0.9] * 3)
    assert [int(state["step"]) for state in optimizer.state.values()] == [10, 1]


@pytest.mark.parametrize(
    "offload",
    [
        lambda resting: resting.untyped_storage().resize_(0),
        lambda resting: setattr(resting, "data", torch.empty(0)),
        lambda resting: setattr(resting, "data", resting.data.double()),
    ],
)
def test_anything_may_happen_to_a_resting_parameter(offload):
    ours, theirs = copies(torch.ones(3), torch.ones(3))
    give_gradients(ours, theirs)
    for optimizer_class, parameters in ((AdamW, ours), (torch.optim.AdamW, theirs)):
        optimizer = optimizer_class(parameters, lr=0.1)
        optimizer.step()
        parameters[1].grad = None
        offload(parameters[1])
        optimizer.step()
    assert_same(ours[:1], theirs[:1])


def test_a_state_dict_is_live_and_must_be_whole():
    (own,), _ = copies(torch.ones(3))
    own.grad = torch.ones(3)
    optimizer = AdamW([own])
    optimizer.step()
    state = optimizer.state_dict()["state"][0]
    state["step"].fill_(50)
    optimizer.step()
    assert optimizer.state[own]["step"] == 51
    del state["exp_avg_sq"]
    with pytest.raises(KeyError, match="lacks exp_avg_sq"):
        optimizer.step()


def test_replaced_state_is_freed_at_once():
    (own,), _ = copies(torch.ones(3))
    own.grad = torch.ones(3)
    optimizer = AdamW([own])
    optimizer.step()
    moment = weakref.ref(optimizer.state[own].pop("exp_avg"))
    assert moment() is None
    moment = weakref.ref(optimizer.state[own]["exp_avg_sq"])
    optimizer.state.clear()
    assert moment() is None


def test_the_state_dict_is_pytorchs():
    ours, theirs = copies(torch.randn(3, 4), torch.randn(2), torch.randn(2))
    optimizers = (
        AdamW(ours, amsgrad=True),
        torch.optim.AdamW(theirs, amsgrad=True),
    )
    give_gradients(ours[:2], theirs[:2])
    for optimizer in optimizers:
        optimizer.step()
    saved, expected = (saved_and_loaded(optimizer.state_dict()) for optimizer in optimizers)
    assert saved["param_groups"] == expected["param_groups"]
    torch.testing.assert_close(saved["state"], expected["state"])
    assert saved["state"][0]["step"].untyped_storage().nbytes() == 4

    # As an old release saved it.
    expected["state"][0].update(
        step=2**24, exp_avg=expected["state"][0]["exp_avg"].t().contiguous().t()
    )
    for key in ("maximize", "capturable", "decoupled_weight_decay"):
        del expected["param_groups"][0][key]
    untouched = copy.deepcopy(expected)
    for optimizer, state_dict in zip(optimizers, (expected, copy.deepcopy(expected)), strict=True):
        optimizer.load_state_dict(state_dict)
        for _ in range(4):
            optimizer.step()
    assert_same(ours, theirs)
    torch.testing.assert_close(expected["state"], untouched["state"], rtol=0, atol=0)
    assert optimizers[0].state_dict()["state"][0]["step"] == 2**24 + 4


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda optimizer: pickle.loads(pickle.dumps(optimizer))]
)
def test_a_copy_goes_on_alone(duplicate):
    (own,), _ = copies(torch.randn(5))
    own.grad = torch.randn(5)
    optimizer = AdamW([own], max_grad_norm=0.1, norm_type=1)
    optimizer.step()
    other = duplicate(optimizer)
    (copied,) = other.param_groups[0]["params"]
    copied.grad = own.grad.clone()
    optimizer.step()
    other.step()
    assert torch.equal(copied, own)
    assert (other.max_grad_norm, other.norm_type) == (0.1, 1)


def test_autograd_notices_a_step():
    (own,), _ = copies(torch.ones(2))
    own.grad = torch.ones(2)
    loss = own.square().sum()
    AdamW([own]).step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_an_opencl_cpu_and_a_forked_child_give_the_same_bits():
    start, gradient = torch.randn(500_000), torch.randn(500_000)

    def stepped(parameter, **arguments):
        parameter.grad = gradient
        AdamW([parameter], max_grad_norm=1, **arguments).step()
        return parameter

    on_host = stepped(start.clone())
    if (child := os.fork()) == 0:
        torch.set_num_threads(1)
        os._exit(0 if torch.equal(stepped(start), on_host) else 1)
    assert os.waitpid(child, 0)[1] == 0
    assert torch.equal(stepped(start, provider=0), on_host)


def test_a_forked_child_keeps_to_its_number_of_threads():
    if (child := os.fork()) == 0:
        torch.set_num_threads(1)
        weight = torch.zeros(1 << 21)
        weight.grad = torch.ones_like(weight)
        AdamW([weight]).step()
        os._exit(len(os.listdir("/proc/self/task")))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


def test_workers_that_share_the_state_share_its_count():
    weight = torch.zeros(3).share_memory_()
    weight.grad = torch.ones(3)
    optimizer = AdamW([weight], lr=0.1, weight_decay=0)
    optimizer.step()
    for tensor in optimizer.state[weight].values():
        tensor.share_memory_()
    for _ in range(3):
        if (child := os.fork()) == 0:
            optimizer.step()
            os._exit(0)
        os.waitpid(child, 0)
        optimizer.step()
    assert optimizer.state[weight]["step"] == 7
    assert weight.tolist() == pytest.approx([-0.7] * 3)


def test_an_interrupt_leaves_the_count_with_the_moments():
    weight = torch.zeros(1 << 22)
    weight.grad = torch.ones_like(weight)
    optimizer = AdamW([weight], betas=(0.999, 0.999))
    optimizer.step()
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    for delay in 0.001, 0.003, 0.007, 0.011:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, delay)
            deadline = time.monotonic() + 60
            while time.monotonic() < deadline:
                optimizer.step()
        state = optimizer.state[weight]
        assert round(math.log(1 - state["exp_avg"][-1], 0.999)) == state["step"]
    signal.signal(signal.SIGALRM, earlier)


@pytest.mark.parametrize("options", [{}, {"fused": True}, {"max_grad_norm": 0.5}])
@pytest.mark.parametrize("other_type", [torch.float32, torch.float64])
def test_a_grad_scaler(options, other_type):
    ours, theirs = copies(torch.randn(5), torch.randn(2, dtype=other_type))
    optimizers = (
        AdamW(ours, lr=0.1, eps=1, **options),
        torch.optim.AdamW(theirs, lr=0.1, eps=1, fused=options.get("fused")),
    )
    scalers = torch.amp.GradScaler("cpu"), torch.amp.GradScaler("cpu")
    for step, weight in enumerate([1, 4, 2, 3]):
        for parameters, optimizer, scaler in zip((ours, theirs), optimizers, scalers, strict=True):
            optimizer.zero_grad()
            scaler.scale(weight * sum(each.square().sum() for each in parameters)).backward()
            if step == 1:
                parameters[0].grad[0] = math.inf
            clips_itself = parameters is theirs and "max_grad_norm" in options
            if step == 3 or clips_itself:
                scaler.unscale_(optimizer)
            if clips_itself:
                norm = torch.nn.utils.clip_grad_norm_(theirs, 0.5)
            scaler.step(optimizer)
            scaler.update()
        assert_same(ours, theirs)
        if "max_grad_norm" in options:
            assert_same([optimizers[0].last_grad_norm], [norm.float()])
        else:
            assert_same([each.grad for each in ours], [each.grad for each in theirs])
    assert [int(state["step"]) for state in optimizers[0].state.values()] == [3, 3]


def test_under_a_grad_scaler_hooks_see_true_gradients_and_no_skipped_step():
    (own,), _ = copies(torch.ones(1))
    optimizer, scaler, seen = AdamW([own]), torch.amp.GradScaler("cpu"), []
    optimizer.register_step_pre_hook(lambda *_: seen.append(float(own.grad)))
    for weight in 3, math.inf:
        optimizer.zero_grad()
        scaler.scale(weight * own.sum()).backward()
        scaler.step(optimizer)
        scaler.update()
    assert seen == [3]


def used_gradient(optimizer, weight):
    """What is left of a gradient of 100."""
    optimizer.state.clear()
    weight.grad = torch.full_like(weight, 100)
    optimizer.step()
    return round(10 * float(optimizer.state[weight]["exp_avg"]), 3)


def test_clipping_is_a_setting_of_the_groups():
    weight, later = torch.zeros(1), torch.zeros(1)
    optimizer = AdamW([weight])
    for limit, used in (2, 2), (0, 100), (None, 100), (5, 5):
        optimizer.max_grad_norm = limit
        assert used_gradient(optimizer, weight) == used
    optimizer.param_groups[0]["max_grad_norm"] = 3
    optimizer.add_param_group({"params": [later]})
    assert used_gradient(optimizer, weight) == optimizer.max_grad_norm == 3

    resumed = AdamW([{"params": [weight]}, {"params": [later]}], max_grad_norm=7, norm_type=1)
    resumed.load_state_dict(saved_and_loaded(optimizer.state_dict()))
    assert (used_gradient(resumed, weight), resumed.norm_type) == (3, 2)
    resumed.load_state_dict(
        torch.optim.AdamW([{"params": [weight]}, {"params": [later]}]).state_dict()
    )
    assert used_gradient(resumed, weight) == 3

    resumed.param_groups[1]["max_grad_norm"] = 4
    with pytest.raises(ValueError, match="for all groups together"):
        resumed.step()


def test_a_pickle_with_the_clipping_beside_the_groups_still_clips():
    weight = torch.zeros(1)
    state = torch.optim.AdamW([weight]).__getstate__()
    optimizer = AdamW.__new__(AdamW)
    optimizer.__setstate__({**state, "max_grad_norm": 2, "norm_type": 2.0, "provider": None})
    assert used_gradient(optimizer, weight) == 2


def test_clipping_in_place_warns_where_it_cannot_be_meant():
    (own,), _ = copies(torch.ones(1))
    with pytest.warns(UserWarning, match="empty generator"):
        clip_grad_norm_((each for each in []), 1)
    with pytest.warns(KilnWarning, match="every gradient becomes 0"):
        clip_grad_norm_(own, 0)


@pytest.mark.parametrize("other_type", [torch.float32, torch.float64])
@pytest.mark.parametrize("limit", [None, 1])
def test_steps_without_a_finite_norm_are_skipped_and_counted(other_type, limit):
    ours, theirs = copies(torch.randn(5), torch.randn(2, dtype=other_type))
    optimizers = AdamW(ours, max_grad_norm=limit, skip_nonfinite=True), torch.optim.AdamW(theirs)
    for spoiled, value in (0, 1), (0, math.nan), (1, math.inf), (1, 2):
        give_gradients(ours, theirs)
        ours[spoiled].grad[0] = theirs[spoiled].grad[0] = value
        optimizers[0].step()
        if torch.nn.utils.clip_grad_norm_(theirs, limit or math.inf).isfinite():
            optimizers[1].step()
    assert_same(ours, theirs)
    assert optimizers[0].skipped_steps == 2
    torch.testing.assert_close(*(each.state_dict()["state"] for each in optimizers))


def test_a_full_card_gets_pytorchs_cache_and_one_more_try(monkeypatch):
    events = []

    def allocate(tries_needed):
        events.append("try")
        if events.count("try") < tries_needed:
            raise OutOfMemoryError("no room")
        return "done"

    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: events.append("release"))
    assert _devices.with_room(lambda: allocate(2)) == "done"
    assert events == ["try", "release", "try"]
    events.clear()
    with pytest.raises(torch.OutOfMemoryError, match="^CUDA out of memory. no room"):
        _devices.with_room(lambda: allocate(3))
