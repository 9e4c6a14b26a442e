"""kiln_compute.torch, beside PyTorch's own optimizer."""

import copy
import io
import math
import os
import pickle
import re
import weakref
from pathlib import Path

import pytest
import torch
from torch.testing._internal import common_optimizers

from kiln_compute import _native
from kiln_compute.torch import AdamW, _engine, clip_grad_norm_

(ADAMW_INFO,) = [info for info in common_optimizers.optim_db if info.optim_cls is torch.optim.AdamW]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(19)


def copies(*tensors):
    """Parameters for Kiln, in these very tensors, and dense copies for PyTorch."""
    ours = [torch.nn.Parameter(tensor) for tensor in tensors]
    return ours, [
        torch.nn.Parameter(tensor.resolve_conj().contiguous().clone()) for tensor in tensors
    ]


def give_gradients(ours, theirs, make=torch.randn_like):
    for own, their in zip(ours, theirs, strict=True):
        own.grad = make(own)
        their.grad = torch.empty_like(their).copy_(own.grad)


def assert_same(ours, theirs):
    torch.testing.assert_close(list(ours), list(theirs), rtol=1e-5, atol=1e-6)


def saved_and_loaded(state_dict):
    file = io.BytesIO()
    torch.save(state_dict, file)
    file.seek(0)
    return torch.load(file, weights_only=True)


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
        for own, their in zip(ours, theirs, strict=True):
            state = dict(optimizers[0].state[own])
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


GRADIENTS = {
    "dense": lambda own: torch.randn(own.shape, dtype=own.dtype),
    "reversed axes": lambda own: torch.randn(own.shape[::-1], dtype=own.dtype).permute(
        list(range(own.dim()))[::-1]
    ),
    "expanded": lambda own: torch.randn((), dtype=own.dtype).expand(own.shape),
    "negated": lambda own: torch._neg_view(torch.randn_like(own)),
    "conjugated": lambda own: torch.randn_like(own).conj(),
}


def odd_tensors():
    return [
        torch.randn(4, 5).t(),
        torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last),
        torch.randn(6, 8)[::2, 1:5],
        torch.randn(3, 1, 4).permute(1, 0, 2),
        torch.randn(9)[1:],
        torch.randn(()),
        torch.randn(0, 3),
        torch.randn(3, 2, dtype=torch.complex64).conj(),
    ]


@pytest.mark.parametrize("kind", GRADIENTS)
@pytest.mark.parametrize("has_exchange_api", [True, False])
def test_any_layout(kind, has_exchange_api, monkeypatch):
    if not has_exchange_api:
        monkeypatch.setattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        monkeypatch.setattr(_engine, "READER", _native.TensorReader(torch.Tensor, torch.to_dlpack))
    ours, theirs = copies(*odd_tensors())
    optimizers = AdamW(ours, lr=0.1, max_grad_norm=1), torch.optim.AdamW(theirs, lr=0.1)
    for _ in range(3):
        give_gradients(ours, theirs, GRADIENTS[kind])
        norm = torch.nn.utils.clip_grad_norm_(theirs, 1)
        for optimizer in optimizers:
            optimizer.step()
        assert_same([*ours, optimizers[0].last_grad_norm], [*theirs, norm])


@pytest.mark.parametrize("order", [2, 1, "inf", 3])
@pytest.mark.parametrize("with_complex", [False, True])
def test_clipping_in_place_and_in_the_step(order, with_complex):
    ours, theirs = copies(
        *odd_tensors()[:6], *([torch.randn(3, dtype=torch.complex64)] if with_complex else [])
    )
    give_gradients(ours, theirs, GRADIENTS["reversed axes"])
    optimizer = AdamW(ours, eps=1, lr=0.1, max_grad_norm=0.5, norm_type=order)
    optimizer.step()
    norm = torch.nn.utils.clip_grad_norm_(theirs, 0.5, order)
    torch.optim.AdamW(theirs, eps=1, lr=0.1).step()
    assert_same([*ours, optimizer.last_grad_norm], [*theirs, norm])
    assert_same([clip_grad_norm_(iter(ours), 0.5, order)], [norm])
    assert_same([each.grad for each in ours], [each.grad for each in theirs])


def test_clipping_a_gradient_with_gaps_or_an_infinity():
    parameter = torch.zeros(2)
    assert clip_grad_norm_(parameter, 1) == 0
    memory = torch.tensor([3.0, 7.0, 4.0])
    parameter.grad = memory[::2]
    assert clip_grad_norm_(parameter, 1) == 5
    assert memory.tolist() == pytest.approx([0.6, 7, 0.8], abs=1e-6)
    parameter.grad = torch.tensor([1, math.inf])
    with pytest.raises(RuntimeError, match="is non-finite, so it cannot be clipped"):
        clip_grad_norm_(parameter, 1, error_if_nonfinite=True)
    assert parameter.grad[0] == 1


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


def test_parameters_may_interleave_and_gradients_may_be_shared():
    ours, theirs = copies(*torch.randn(3, 2).unbind(1))
    for first, second in (ours, theirs):
        first.grad = torch.ones(3)
        second.grad = first.grad.view(3)
    assert clip_grad_norm_(ours, 1) == torch.nn.utils.clip_grad_norm_(theirs, 1)
    AdamW(ours, eps=1).step()
    torch.optim.AdamW(theirs, eps=1).step()
    assert_same(ours, theirs)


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
    with pytest.raises(ValueError, match="for all groups together"):
        AdamW([{"params": [own], "max_grad_norm": 1}])


def test_replaced_state_is_freed_at_once():
    (own,), _ = copies(torch.ones(3))
    own.grad = torch.ones(3)
    optimizer = AdamW([own])
    optimizer.step()
    moment = weakref.ref(optimizer.state[own].pop("exp_avg"))
    assert moment() is None


def test_a_master_copy_keeps_small_steps_and_follows_outside_writes():
    (own,), _ = copies(torch.ones(2, dtype=torch.bfloat16))
    own.grad = torch.ones_like(own)
    optimizer = AdamW([own], lr=1e-3, weight_decay=0)
    for _ in range(10):
        optimizer.step()
    own.data[1] = 5
    resumed = AdamW([own])
    resumed.load_state_dict(saved_and_loaded(optimizer.state_dict()))
    weights = own.detach().clone()
    for each in (optimizer, resumed):
        own.data.copy_(weights)
        each.step()
        assert each.state[own]["master_param"].tolist() == pytest.approx([0.989, 4.999], abs=1e-6)
    assert resumed.state[own]["exp_avg"].dtype is torch.float32
    assert torch.equal(resumed.state[own]["exp_avg_sq"], optimizer.state[own]["exp_avg_sq"])


def test_a_grad_scaler():
    ours, theirs = copies(torch.randn(5))
    optimizers = AdamW(ours, lr=0.1, eps=1), torch.optim.AdamW(theirs, lr=0.1, eps=1)
    scalers = torch.amp.GradScaler("cpu"), torch.amp.GradScaler("cpu")
    for step, weight in enumerate([1, math.inf, 2, 3]):
        for (parameter,), optimizer, scaler in zip(
            (ours, theirs), optimizers, scalers, strict=True
        ):
            optimizer.zero_grad()
            scaler.scale(weight * parameter.square().sum()).backward()
            if step == 3:
                scaler.unscale_(optimizer)
            scaler.step(optimizer)
            scaler.update()
        assert_same(ours, theirs)
    assert optimizers[0].state[ours[0]]["step"] == 3


def test_the_state_dict_is_pytorchs():
    ours, theirs = copies(torch.randn(3, 4), torch.randn(2), torch.randn(2))
    optimizers = (
        AdamW(ours, amsgrad=True, max_grad_norm=1e9),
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


class Subclass(torch.Tensor):
    pass


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: [torch.ones(4, dtype=torch.float64)], TypeError, "not torch.float64"),
        (lambda: [torch.ones(4).as_subclass(Subclass)], TypeError, "this is a Subclass"),
        (
            lambda: [torch.ones(4, device="meta")],
            NotImplementedError,
            "would have to copy those on meta",
        ),
        (lambda: list(torch.ones(6).unfold(0, 4, 2)), ValueError, "overlap"),
        (lambda: [whole := torch.ones(3, 2), whole[:, 1]], ValueError, "overlap"),
    ],
)
def test_what_it_cannot_update_raises(make, error, message):
    parameters = make()
    for parameter in parameters:
        parameter.grad = torch.ones_like(parameter)
    with pytest.raises(error, match=message):
        AdamW(parameters).step()


def test_gradients_that_it_cannot_read_raise():
    (own,), _ = copies(torch.ones(4))
    own.grad = torch.ones(4).to_sparse()
    with pytest.raises(RuntimeError, match="does not support sparse gradients"):
        AdamW([own]).step()
    own.grad = torch.ones(4)
    own.data = torch.ones(8)
    with pytest.raises(RuntimeError, match=r"a gradient has the shape \(4,\)"):
        AdamW([own]).step()
    for refused in ({"capturable": True}, {"differentiable": True}, {"max_grad_norm": math.nan}):
        with pytest.raises(ValueError, match=next(iter(refused))):
            AdamW([own], **refused)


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


def test_the_manuals_example_learns():
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    (example,) = [
        block for block in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "torch" in block
    ]
    names = {}
    exec(example, names)
    assert names["loss"] < 1e-3
