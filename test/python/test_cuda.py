"""The native optimizer on a client's CUDA stream and memory, under the stand-in driver."""

import ctypes
from ctypes import byref, c_size_t, c_uint, c_void_p

import numpy as np
import pytest

from kiln_compute import _native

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


def test_steps_are_in_order_with_the_clients_stream():
    card, stream = c_void_p(), c_void_p()
    call("cuInit", c_uint(0))
    call("cuDevicePrimaryCtxRetain", byref(card), 0)
    call("cuCtxPushCurrent_v2", card)
    call("cuStreamCreate", byref(stream), c_uint(1))
    device = _native.Device.on_stream(stream.value)
    reader = _native.TensorReader(
        CardTensor, lambda tensor: new_capsule(ctypes.addressof(tensor), CAPSULE_NAME, None)
    )

    busy, resting = (
        [CardTensor(values, stream) for values in ([1, 1], [0, 0], [0, 0])] for _ in range(2)
    )
    optimizer = _native.Optimizer(
        device, reader, [[*busy, None, None], [*resting, None, None]], [0, 0]
    )
    gradients = [CardTensor([3, -4], stream), None]
    assert optimizer.misfits(gradients) == []
    optimizer.step(
        gradients, np.zeros(2, np.uint64), [(0.1, 0.9, 0.999, 1e-8, 0, False)], (1, 1, 0)
    )
    assert busy[0].read(stream) == pytest.approx([0.9, 1.1])
    assert resting[0].read(stream) == [1, 1]
    assert optimizer.norm() == 5
    assert _native.clip(device, reader, gradients[:1], (1, 1, 0), False) == 5
    assert gradients[0].read(stream) == pytest.approx([0.6, -0.8])
