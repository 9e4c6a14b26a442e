"""Masters, small state, and the checkpoints of both."""

import pytest
import torch
from torch_support import STATE_DTYPES, saved_and_loaded

from kiln_compute.torch import AdamW, _checkpoints

NARROW = [torch.bfloat16, torch.float16]


def model(dtype):
    """It has tails, another order, gaps, and values that span many blocks' scales."""
    torch.manual_seed(1)
    made = [torch.randn(5003), torch.randn(7, 9).t(), torch.randn(()), torch.randn(0)]
    return [each.to(dtype) for each in made] + [torch.randn(40).to(dtype)[::2]]


def train(optimizer, steps):
    for step in steps:
        torch.manual_seed(step)
        for each in optimizer.param_groups[0]["params"]:
            sizes = 2.0 ** torch.randint(-12, 3, each.shape)
            each.grad = (torch.randn(each.shape) * sizes).to(each.dtype)
        optimizer.step()
    return optimizer


def assert_identical(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("state_dtype", "size"), [(torch.float32, 14), (torch.bfloat16, 10), (torch.int8, 7.125)]
)
def test_bytes_for_each_bfloat16_parameter_also_after_resuming(state_dtype, size):
    weight = torch.randn(1 << 16).bfloat16()
    optimizer = train(AdamW([weight], state_dtype=state_dtype), range(2))
    for _ in range(2):
        held = sum(each.nbytes for each in optimizer.state[weight].values())
        assert 4 + held / weight.numel() == pytest.approx(size, abs=1e-3)
        optimizer.load_state_dict(optimizer.state_dict())


@pytest.mark.parametrize("dtype", [torch.float32, *NARROW])
@pytest.mark.parametrize("state_dtype", STATE_DTYPES)
@pytest.mark.parametrize("weights_come_first", [True, False])
def test_resuming_gives_the_same_bits(dtype, state_dtype, weights_come_first):
    options = {"state_dtype": state_dtype, "max_grad_norm": 1, "amsgrad": weights_come_first}
    weights, loaded = model(dtype), model(dtype)
    straight = train(AdamW(weights, **options), range(3))
    saved = saved_and_loaded(straight.state_dict())

    resumed = AdamW(loaded)
    if not weights_come_first:
        resumed.load_state_dict(saved)
    torch._foreach_copy_(loaded, weights)
    if weights_come_first:
        resumed.load_state_dict(saved)
    assert_identical(resumed.state_dict()["state"], saved["state"])
    for optimizer in straight, resumed:
        train(optimizer, range(3, 6))
    assert_identical(loaded, weights)
    assert_identical(resumed.state_dict()["state"], straight.state_dict()["state"])


@pytest.mark.parametrize("state_dtype", STATE_DTYPES)
def test_each_class_goes_on_from_the_others_checkpoint(state_dtype):
    makers = [lambda weights: AdamW(weights, 0.01, state_dtype=state_dtype), torch.optim.AdamW]
    expected, weights = model(torch.float32)[:2], model(torch.float32)[:2]
    train(torch.optim.AdamW(expected, 0.01), range(9))
    optimizer = train(makers[0](weights), range(3))
    for turn in 1, 2:
        saved, optimizer = saved_and_loaded(optimizer.state_dict()), makers[turn % 2](weights)
        optimizer.load_state_dict(saved)
        train(optimizer, range(3 * turn, 3 * turn + 3))
    start = model(torch.float32)[0]
    limit = {torch.float32: 1e-5, torch.bfloat16: 0.005, torch.int8: 0.07}[state_dtype]
    assert (weights[0] - expected[0]).norm() < limit * (start - expected[0]).norm()
    assert optimizer.state[weights[0]]["exp_avg"].dtype is state_dtype


def test_a_checkpoint_of_format_1_opens_whole():
    """Its weights are its masters rounded to even. The first four masters are ties."""
    bits = [0x3F808000, 0x3F818000, -0x407F8000, -0x407E8000, 0x3F807FFF, 0x3F808001, 0x40000001]
    master = torch.tensor(bits, dtype=torch.int32).view(torch.float32)
    state = {
        "step": torch.tensor(7.0),
        "exp_avg": torch.randn(7),
        "exp_avg_sq": torch.rand(7),
        "master_param": master,
    }
    narrow, wide = master.bfloat16(), master.clone()
    optimizers = AdamW([narrow], max_grad_norm=0.1), AdamW([wide], max_grad_norm=0.1)
    groups = torch.optim.AdamW([wide]).state_dict()["param_groups"]
    for optimizer, weight in zip(optimizers, (narrow, wide), strict=True):
        optimizer.load_state_dict({"state": {0: state}, "param_groups": groups})
        assert_identical(optimizer.state_dict()["state"][0], state)
        weight.grad = torch.ones_like(weight)
        optimizer.step()
    assert_identical(optimizers[0].state_dict()["state"][0]["master_param"], wide)
    assert optimizers[0].max_grad_norm == 0.1


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("state_dtype", STATE_DTYPES)
def test_a_master_keeps_small_steps_and_follows_outside_writes(dtype, state_dtype):
    weight = torch.ones(3, dtype=dtype)
    weight.grad = torch.ones_like(weight)
    optimizer = AdamW([weight], lr=1e-4, weight_decay=0, state_dtype=state_dtype)
    for _ in range(100):
        optimizer.step()
    weight.data[1:] = torch.tensor([5, 0])
    optimizer.param_groups[0]["lr"] = 0
    optimizer.step()
    assert weight[1:].tolist() == [5, 0]
    precision = 1e-3 if state_dtype is not torch.float32 else 1e-5
    assert float(optimizer.master(weight)[0]) == pytest.approx(0.99, abs=precision)


@pytest.mark.parametrize("dtype", [torch.float32, *NARROW])
def test_a_seeded_master_trains_as_float32_weights_do(dtype):
    wide = torch.randn(50, 30)
    narrow = torch.zeros(30, 50, dtype=dtype).t()
    optimizers = AdamW([narrow]), AdamW([wide])
    optimizers[0].set_master(narrow, wide)
    assert_identical(optimizers[0].master(narrow), wide)
    narrow.grad = torch.randn_like(narrow)
    wide.grad = narrow.grad.float()
    for optimizer in optimizers:
        optimizer.step()
    assert_identical(optimizers[0].master(narrow), wide)
    with pytest.raises(ValueError, match="not one of the optimizer's"):
        optimizers[0].master(wide)
    with pytest.raises(ValueError, match=r"the shape \(30,\)"):
        optimizers[0].set_master(narrow, wide[0])


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("wider", [torch.float32, torch.float64])
@pytest.mark.parametrize("through_checkpoint", [False, True])
def test_going_on_in_a_wider_type_keeps_the_masters_progress(dtype, wider, through_checkpoint):
    weight = torch.randn(100).to(dtype)
    optimizer = train(AdamW([weight], lr=1e-5), range(3))
    master, saved = optimizer.master(weight), saved_and_loaded(optimizer.state_dict())
    weight.grad = None
    weight.data = weight.data.to(wider)
    if through_checkpoint:
        optimizer.load_state_dict(saved)
    optimizer.param_groups[0]["lr"] = 0
    train(optimizer, [3])
    assert_identical(weight.float(), master)
    assert optimizer.state_dict()["state"][0].keys() == {"step", "exp_avg", "exp_avg_sq"}


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("state_dtype", STATE_DTYPES)
def test_a_parameter_may_grow_with_new_moments(dtype, state_dtype):
    weight = torch.ones(4, dtype=dtype)
    optimizer = train(AdamW([weight], lr=0.5, weight_decay=0, state_dtype=state_dtype), [0])
    weight.data = torch.ones(40, dtype=dtype)
    weight.grad = torch.zeros_like(weight)
    optimizer.state[weight].update(exp_avg=torch.zeros(40), exp_avg_sq=torch.zeros(40))
    assert "exp_avg" in optimizer.state_dict()["state"][0]
    optimizer.step()
    assert optimizer.master(weight).tolist() == [1] * 40


def test_int8_moments_follow_their_parameter_into_another_order():
    weight = torch.randn(2, 8, 3, 3)
    optimizer = train(AdamW([weight], betas=(0.999999, 0.999999), state_dtype=torch.int8), [0])
    before = optimizer.state_dict()["state"][0]["exp_avg"]
    weight.data = weight.data.to(memory_format=torch.channels_last)
    weight.grad = torch.zeros_like(weight)
    optimizer.step()
    after = optimizer.state_dict()["state"][0]["exp_avg"]
    torch.testing.assert_close(after, before, rtol=0, atol=float(before.abs().max()) * 2**-14)


def test_an_int8_moment_of_zero_is_saved_as_zero():
    weight = torch.zeros(2)
    weight.grad = torch.tensor([0.0, -2.0])
    optimizer = AdamW([weight], betas=(0.5, 0.5), state_dtype=torch.int8)
    optimizer.step()
    assert optimizer.state_dict()["state"][0]["exp_avg"].tolist() == [0, -1]


def test_groups_may_differ_in_their_state():
    small, exact = torch.randn(20), torch.randn(20)
    groups = [{"params": [small]}, {"params": [exact], "state_dtype": torch.float32}]
    optimizer = AdamW(groups, state_dtype=torch.int8)
    small.grad = exact.grad = torch.ones(20)
    optimizer.step()
    dtypes = [optimizer.state[each]["exp_avg"].dtype for each in (small, exact)]
    assert dtypes == [torch.int8, torch.float32]


def test_a_checkpoint_that_does_not_fit_its_device_is_made_on_the_cpu(monkeypatch):
    optimizer = train(AdamW(model(torch.bfloat16), state_dtype=torch.int8), range(2))
    expected, exported = optimizer.state_dict()["state"], _checkpoints.exported

    def only_on_the_cpu(parameter, state, place):
        if place is None:
            raise torch.OutOfMemoryError
        return exported(parameter, state, place)

    monkeypatch.setattr(_checkpoints, "exported", only_on_the_cpu)
    assert_identical(optimizer.state_dict()["state"], expected)
