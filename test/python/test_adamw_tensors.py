"""Tensors of every layout and kind, beside PyTorch's own optimizer."""

import math

import pytest
import torch
from torch_support import assert_same, copies, give_gradients

from kiln_compute import _native
from kiln_compute.torch import AdamW, _binding, _engine, clip_grad_norm_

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
        reader = _native.TensorReader(torch.Tensor, torch.nn.Parameter, torch.to_dlpack)
        monkeypatch.setattr(_binding, "READER", reader)
        monkeypatch.setattr(_engine, "READER", reader)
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


def test_parameters_may_interleave_and_gradients_may_be_shared():
    ours, theirs = copies(*torch.randn(3, 2).unbind(1))
    for first, second in (ours, theirs):
        first.grad = torch.ones(3)
        second.grad = first.grad.view(3)
    assert clip_grad_norm_(ours, 1) == torch.nn.utils.clip_grad_norm_(theirs, 1)
    AdamW(ours, eps=1).step()
    torch.optim.AdamW(theirs, eps=1).step()
    assert_same(ours, theirs)


def test_gradients_that_it_cannot_read_raise():
    (own,), _ = copies(torch.ones(4))
    own.grad = torch.ones(4).to_sparse()
    with pytest.raises(RuntimeError, match="does not support sparse gradients"):
        AdamW([own]).step()
    own.grad = torch.ones(4)
    own.data = torch.ones(8)
    with pytest.raises(RuntimeError, match=r"a gradient has the shape \(4,\)"):
        AdamW([own]).step()
    for refused in (
        {"capturable": True},
        {"differentiable": True},
        {"max_grad_norm": math.nan},
        {"state_dtype": torch.float16},
    ):
        with pytest.raises(ValueError, match=next(iter(refused))):
            AdamW([own], **refused)


class Subclass(torch.Tensor):
    pass


WITHOUT_A_KERNEL = {
    "float64": lambda: [torch.randn((), dtype=torch.float64)],
    "complex128": lambda: [torch.randn(3, dtype=torch.complex128)],
    "a subclass": lambda: [torch.randn(4).as_subclass(Subclass)],
    "one memory": lambda: [whole := torch.randn(4, 2), whole.detach()],
    "one memory in bfloat16": lambda: [whole := torch.randn(4).bfloat16(), whole.detach()],
    "overlapping": lambda: [each.detach() for each in torch.randn(6).unfold(0, 4, 2)],
    "a column of another": lambda: [whole := torch.randn(3, 2), whole[:, 1]],
    "listed twice": lambda: 2 * [torch.randn(3)],
}


@pytest.mark.filterwarnings("ignore:optimizer contains a parameter group with duplicate")
@pytest.mark.parametrize("kind", WITHOUT_A_KERNEL)
@pytest.mark.parametrize("limit", [None, 0.5])
def test_a_tensor_without_a_kernel_gets_pytorchs_update_and_counts_in_the_norm(kind, limit):
    results = []
    for is_kiln in True, False:
        torch.manual_seed(1)
        parameters = [torch.randn(5), *WITHOUT_A_KERNEL[kind]()]
        options = {"lr": 0.1, "eps": 1, "amsgrad": True}
        if is_kiln:
            optimizer = AdamW(parameters, max_grad_norm=limit, **options)
        else:
            optimizer = torch.optim.AdamW(parameters, **options)
        for _ in range(3):
            for each in parameters:
                each.grad = torch.randn_like(each)
            if limit and not is_kiln:
                norm = math.hypot(*(each.grad.to(torch.complex128).norm() for each in parameters))
                for each in set(parameters):
                    wide = torch.promote_types(each.dtype, torch.float32)
                    each.grad.copy_(each.grad.to(wide) * limit / (norm + 1e-6))
            optimizer.step()
        results.append([each.as_subclass(torch.Tensor) for each in parameters])
    assert_same(*results)


def test_an_empty_tensor_counts_only_the_steps_in_which_it_has_a_gradient():
    empty, other = torch.zeros(0), torch.zeros(1)
    optimizer = AdamW([empty, other])
    other.grad = torch.ones(1)
    for gradient in torch.zeros(0), None, None, torch.zeros(0):
        empty.grad = gradient
        optimizer.step()
    assert [int(optimizer.state[each]["step"]) for each in (empty, other)] == [2, 4]


def test_parameters_that_have_no_values_yet_are_left_alone():
    lazy, on_meta = torch.nn.LazyLinear(2), torch.empty(3, device="meta")
    used = torch.ones(1, dtype=torch.float64)
    used.grad = torch.ones_like(used)
    optimizer = AdamW([on_meta, *lazy.parameters(), used], max_grad_norm=1)
    optimizer.step()
    lazy(torch.ones(3)).sum().backward()
    optimizer.step()
    assert [int(state["step"]) for state in optimizer.state.values()] == [2, 1, 1]
