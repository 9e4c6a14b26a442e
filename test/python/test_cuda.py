"""The native optimizer on a client's CUDA stream and memory, under the stand-in driver."""

import ctypes
import math
import os
import subprocess
import sys
from ctypes import byref, c_size_t, c_uint, c_uint64, c_void_p

import numpy as np
import pytest

from kiln_compute import _native, errors

cuda = ctypes.CDLL("libcuda.so.1")
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
CAPSULE_NAME = b"dltensor"


def call(name, *arguments):
    assert getattr(cuda, name)(*arguments) == 0, name


class CardTensor(ctypes.Structure):
    """Floats on the card, as DLPack's DLTensor."""

    _fields_ = [
        ("data", c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", c_void_p),
        ("byte_offset", ctypes.c_uint64),
    ]

    def __init__(self, values, stream):
        self.values = np.array(values, np.float32)
        memory = c_void_p()
        call("cuMemAlloc_v2", byref(memory), c_size_t(self.values.nbytes))
        call(
            "cuMemcpyHtoDAsync_v2",
            memory,
            c_void_p(self.values.ctypes.data),
            c_size_t(self.values.nbytes),
            stream,
        )
        super().__init__(memory, (2, 0), 1, 2, 32, 1, ctypes.pointer(ctypes.c_int64(len(values))))

    def read(self, stream):
        call(
            "cuMemcpyDtoHAsync_v2",
            c_void_p(self.values.ctypes.data),
            c_void_p(self.data),
            c_size_t(self.values.nbytes),
            stream,
        )
        call("cuStreamSynchronize", stream)
        return self.values.tolist()


def capsule_of(tensor):
    return new_capsule(ctypes.addressof(tensor), CAPSULE_NAME, None)


READER = _native.TensorReader(CardTensor, CardTensor, capsule_of)
GROUPS = [(0.1, 0.9, 0.999, 1e-8, 0, False)]
SKIP = 2


class Model:
    """Tensors of two weights each, on a stream of their own."""

    def __init__(self, count):
        card, self.stream = c_void_p(), c_void_p()
        call("cuInit", c_uint(0))
        call("cuDevicePrimaryCtxRetain", byref(card), 0)
        call("cuCtxPushCurrent_v2", card)
        call("cuStreamCreate", byref(self.stream), c_uint(1))
        self.device = _native.Device.on_stream(self.stream.value)
        self.tensors = [
            [*map(self.new, ([1, 1], [0, 0], [0, 0])), None, None, None, self.new([0])]
            for _ in range(count)
        ]
        self.gradients = [self.new([6, -8]) for _ in range(count)]
        self.norm = self.new([0])
        # A GradScaler's scale and its flag.
        self.clipping = (1, 0, SKIP, [None, self.new([2]), self.new([0]), self.norm])

    def new(self, values):
        return CardTensor(values, self.stream)

    def optimizer(self):
        return _native.Optimizer(self.device, READER, self.tensors, [0] * len(self.tensors))


def test_steps_are_in_order_with_the_clients_stream():
    model = Model(2)
    optimizer, gradients = model.optimizer(), [model.gradients[0], None]
    assert optimizer.misfits(gradients) == []
    optimizer.step(gradients, GROUPS, model.clipping)
    busy, resting = (
        [each[0].read(model.stream), each[-1].read(model.stream)] for each in model.tensors
    )
    assert busy == [pytest.approx([0.9, 1.1]), [1]]
    assert resting == [[1, 1], [0]]
    assert model.norm.read(model.stream) == [5]
    _native.clip(model.device, READER, gradients[:1], (1, 0, 0, [None, None, None, model.norm]))
    assert gradients[0].read(model.stream) == pytest.approx([0.6, -0.8])
    assert model.norm.read(model.stream) == [10]


def driver_calls():
    count = c_uint64()
    call("cuStandinCalls", byref(count))
    return count.value


def calls_of_a_step(tensor_count):
    model = Model(tensor_count)
    optimizer, counts = model.optimizer(), []
    for _ in range(5):
        gradients = [model.new([3, 4]) for _ in range(tensor_count)]
        call("cuStreamSynchronize", model.stream)
        before = driver_calls()
        optimizer.step(gradients, GROUPS, model.clipping)
        counts.append(driver_calls() - before)
    return counts[-1]


def test_a_steps_calls_of_the_driver_are_few_however_many_tensors_there_are():
    # The runtime asks twice whether a large table lies in pinned memory.
    assert [calls_of_a_step(count) for count in (10, 148, 1000, 2000)] == [27, 27, 29, 29]


def queue_behind_a_kernel_that_never_ends():
    model = Model(3)
    optimizer = model.optimizer()
    measuring = (math.inf, 0, 0, [None, None, None, model.norm])
    os.environ["STANDIN_HANGS"] = "1"
    for resting in 0, 1, 2, 0:
        gradients = [None if i == resting else each for i, each in enumerate(model.gradients)]
        optimizer.step(gradients, GROUPS, model.clipping)
        _native.measure(model.device, READER, model.gradients, measuring)
        _native.clip(model.device, READER, model.gradients, model.clipping)
    optimizer = model.optimizer()
    print("nothing waited", flush=True)
    os._exit(0)


def test_nothing_waits():
    program = "import test_cuda; test_cuda.queue_behind_a_kernel_that_never_ends()"
    result = subprocess.run(
        [sys.executable, "-B", "-c", program],
        cwd=os.path.dirname(__file__),
        env={**os.environ, "KILN_DEVICE_TIMEOUT": "0"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.stdout == "nothing waited\n", result.stderr


def test_a_full_card_fails_only_the_making_of_an_optimizer_which_can_be_tried_again(monkeypatch):
    model = Model(2)
    for _ in range(2):  # The first try also has the self-test to run.
        monkeypatch.setenv("STANDIN_FREE_MIB", "0")
        with pytest.raises(errors.OutOfMemoryError):
            model.optimizer()
        monkeypatch.delenv("STANDIN_FREE_MIB")
        optimizer = model.optimizer()
    monkeypatch.setenv("STANDIN_FREE_MIB", "0")
    optimizer.step(model.gradients, GROUPS, model.clipping)
    model.device.finish()
    assert model.tensors[1][0].read(model.stream) == pytest.approx([0.9, 1.1])
    assert model.device.take_warnings() == []
