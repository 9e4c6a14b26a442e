"""The manual's recipes, in the frameworks that they are for."""

import copy
import functools

import lightning
import pytest
import torch
import transformers
from accelerate import Accelerator
from lightning.pytorch.plugins import MixedPrecision
from manual import from_manual

from kiln_compute.torch import AdamW

# The frameworks warn of workers, accelerators and loggers that these small runs do without.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def language_model():
    sizes = {"vocab_size": 30, "n_embd": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.5}
    dropouts = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes, **dropouts))
    # The keys' bias has a gradient of pure rounding error, which AdamW would scale up to a step.
    model.transformer.h[0].attn.c_attn.bias.requires_grad_(False)
    return model


def texts():
    return [{"input_ids": row, "labels": row} for row in torch.randint(30, (24, 8))]


def assert_moved_alike(start, ours, theirs):
    start, ours, theirs = (
        torch.nn.utils.parameters_to_vector(each.parameters()) for each in (start, ours, theirs)
    )
    assert (ours - theirs).norm() < 1e-3 * (theirs - start).norm()


def test_the_first_example_learns():
    names = {}
    exec(from_manual("python.md", "torch"), names)
    assert names["loss"] < 1e-3


def test_masters_are_seeded_and_exported():
    model = language_model()
    named = model.named_parameters()
    before = {name: each.detach().clone() for name, each in named if each.requires_grad}
    names = {"model": model, "torch": torch, "AdamW": AdamW}
    exec(from_manual("pytorch.md", "set_master"), names)
    assert model.dtype is torch.bfloat16
    torch.testing.assert_close(names["masters"], before, rtol=0, atol=0)


def test_trainer():
    start, dataset = language_model(), texts()
    ours, theirs = copy.deepcopy(start), copy.deepcopy(start)
    names = {"model": ours, "dataset": dataset}
    exec(from_manual("pytorch.md", "TrainingArguments"), names)
    assert names["optimizer"].last_grad_norm > 1

    arguments = transformers.TrainingArguments("theirs", learning_rate=1e-4, max_grad_norm=1.0)
    optimizer = torch.optim.AdamW(theirs.parameters(), lr=1e-4)
    transformers.Trainer(
        theirs, arguments, train_dataset=dataset, optimizers=(optimizer, None)
    ).train()
    assert_moved_alike(start, ours, theirs)


def fit(module, precision, **options):
    scaler = torch.amp.GradScaler("cpu", init_scale=256.0) if precision == "16-mixed" else None
    plugins = [MixedPrecision(precision, "cpu", scaler)]
    trainer = lightning.Trainer(accelerator="cpu", plugins=plugins, max_epochs=1, **options)
    trainer.fit(module, torch.utils.data.DataLoader(torch.tensor([9.0, -0.1, 3.0, 0.2])))
    return module


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
def test_lightning_with_its_clipping_and_with_kilns(precision):
    names = {}
    exec(from_manual("pytorch.md", "LightningModule"), names)

    class Module(names["MyModule"]):
        def __init__(self, kind=None):
            super().__init__()
            self.weight, self.kind = torch.nn.Parameter(torch.zeros(4)), kind

        def training_step(self, batch, index):
            return (self.weight - batch).square().sum()

        def configure_optimizers(self):
            return self.kind(self.parameters()) if self.kind else super().configure_optimizers()

    theirs = fit(
        Module(functools.partial(torch.optim.AdamW, lr=1e-4)), precision, gradient_clip_val=1
    )
    as_drop_in = fit(Module(functools.partial(AdamW, lr=1e-4)), precision, gradient_clip_val=1)
    assert_moved_alike(Module(), as_drop_in, theirs)
    assert_moved_alike(Module(), fit(Module(), precision), theirs)


def test_accelerates_wrapper_passes_a_new_limit_on_through_the_groups():
    weight = torch.nn.Parameter(torch.zeros(1))
    optimizer = Accelerator(cpu=True).prepare(AdamW([weight], max_grad_norm=10.0))
    for group in optimizer.param_groups:
        group["max_grad_norm"] = 1.0
    weight.grad = torch.full((1,), 100.0)
    optimizer.step()
    assert float(optimizer.state[weight]["exp_avg"]) == pytest.approx(0.1)
