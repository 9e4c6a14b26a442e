"""What the tests of kiln_compute.torch share."""

import io

import torch

STATE_DTYPES = [torch.float32, torch.bfloat16, torch.int8]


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
