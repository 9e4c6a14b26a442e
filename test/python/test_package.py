"""The calls that need only NumPy."""

import array
import json
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from manual import from_manual

import kiln_compute as kiln
from kiln_compute import errors, post, postdata, scan, trace

HEADERS = Path(__file__).parents[2] / "include" / "kiln"
FIRST_LABEL = "8c7b34d495266b23799ddaddc2a1836b"  # gpu-post's, for an id of zeros at N=8192.
SMALL = {
    "commitment_atx_id": "11" * 32,
    "units": 2,
    "labels_per_unit": 512,
    "max_file_size": 4096,
    "n": 16,
}


@pytest.fixture(params=["host", 0], scope="module")
def context(request):
    return kiln.Context(request.param)


def run_python(program, **environment):
    command = [sys.executable, "-B", "-c", program]
    return subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=300
    )


def test_providers_end_with_the_host():
    providers = kiln.providers()
    assert [provider.api for provider in providers] == ["opencl", "host"]
    assert providers[0].is_default
    assert kiln.Context(providers[-1]).is_host
    kiln.Context("host").self_test()
    for mistake in (2, "gpu"):
        with pytest.raises(errors.UnknownProviderError):
            kiln.Context(mistake)


def test_a_provider_that_cannot_build_gives_way_unless_it_was_named_by_id(tmp_path):
    program = (
        "import sys, kiln_compute as kiln\n"
        "context = kiln.Context({})\n"
        "print(kiln.scan.Scanner(['a+b'], context=context).scan(['aab', 'b']).T, context.is_host)"
    )
    no_linker = {"PATH": str(tmp_path), "POCL_CACHE_DIR": str(tmp_path)}
    for name in ("'all'", "'cpu'"):
        result = run_python(program.format(name), **no_linker)
        assert result.stdout == "[[ True False]] True\n", result.stderr
        assert "KilnWarning" in result.stderr
    assert "DeviceError" in run_python(program.format(0), **no_linker).stderr


def test_importing_and_the_host_load_neither_a_driver_nor_torch():
    result = run_python(
        "import sys, kiln_compute as kiln\n"
        "kiln.post.Generator(bytes(32), n=16, context=kiln.Context('host')).labels(0, 4)\n"
        "assert kiln.scan.Scanner(['a']).replace(['ab'], 'c') == ['cb']\n"
        "print('torch' in sys.modules, 'libpocl' in open('/proc/self/maps').read())"
    )
    assert result.stdout == "False False\n", result.stderr


def test_it_works_without_a_driver(tmp_path):
    program = (
        "import kiln_compute as kiln\n"
        "print(kiln.post.Generator(bytes(32)).labels(0, 2)[:16].tobytes().hex())"
    )
    assert run_python(program, OCL_ICD_VENDORS=str(tmp_path)).stdout == FIRST_LABEL + "\n"


def test_the_numbers_are_the_headers():
    text = "".join(header.read_text() for header in HEADERS.glob("*.h"))
    numbers = {name: int(value) for name, value in re.findall(r"KILN_(\w+) = (\d+)", text)}
    assert {chip.name: chip for chip in trace.Chip} == {
        name[5:]: value for name, value in numbers.items() if name.startswith("CHIP_")
    }
    for name, expected in [
        ("OUT_OF_MEMORY", MemoryError),
        ("IO", OSError),
        ("BUSY", errors.BusyError),
        ("DAMAGED", errors.DamagedError),
        ("DRIVER_CRASH", errors.DeviceError),
    ]:
        assert issubclass(errors.for_status(numbers["ERROR_" + name]), expected)


def test_labels(context):
    assert (
        post.Generator(bytes(32), context=context).labels(0, 2)[:16].tobytes().hex() == FIRST_LABEL
    )
    generator = post.Generator(bytes(range(32)), n=16, label_bits=256, context=context)
    reports = []
    hashes = generator.labels(2**64 - 100, 100, lambda *report: reports.append(report)).reshape(
        100, 32
    )
    assert reports[-1] == (100, 100)
    assert np.array_equal(
        generator.labels_at([2**64 - 1, 2**64 - 98]), np.concatenate([hashes[99], hashes[2]])
    )
    smallest = min(range(100), key=lambda index: hashes[index].tobytes())
    assert generator.search(2**64 - 100, 100, b"\xff" * 32, smallest=True) == (
        2**64 - 100 + smallest,
        hashes[smallest].tobytes(),
    )
    assert generator.search(0, 100, bytes(32)) is None
    assert generator.labels(0, 0).size == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: post.Generator(b"short").labels(0, 1), "has 32 bytes, not 5"),
        (lambda: post.Generator(bytes(32), n=3).labels(0, 1), "power of two"),
        (lambda: post.Generator(bytes(32), label_bits=0).labels(0, 1), "label_bits is 0"),
        (lambda: post.Generator(bytes(32)).labels(-1, 1), "first is -1"),
        (lambda: post.Generator(bytes(32)).labels(2**64 - 1, 2), "the last position"),
        (lambda: post.Generator(bytes(32)).labels_at(np.array([-1])), "a position is -1"),
        (lambda: postdata.init("a\0b", **SMALL), "NUL"),
        (lambda: postdata.init("unused", units=0), "units is 0"),
        (
            lambda: trace.generate(trace.Chip.BASE_ALU, trace.Part.MAIN, np.array([[1, 2, 3]])),
            "words are uint32",
        ),
        (
            lambda: trace.generate(
                trace.Chip.BASE_ALU, trace.Part.MAIN, np.zeros((3, 4), np.uint32)
            ),
            "a record has 16 bytes",
        ),
        (
            lambda: trace.generate(trace.Chip.BASE_ALU, trace.Part.MAIN, bytes(13)),
            "no whole number",
        ),
        (lambda: trace.generate(trace.Chip.BASE_ALU, trace.Part.MAIN, b"\xff" * 12), "record 0"),
    ],
)
def test_a_mistake_is_a_value_error_that_names_it(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_directory_is_made_verified_and_repaired(tmp_path, context):
    directory = tmp_path / "dätä"
    state = postdata.init(directory, context=context, **SMALL)
    assert (state.is_complete, state.stored_labels) == (True, 1024)
    assert state.nonce == json.loads((directory / "postdata_metadata.json").read_text())["Nonce"]
    assert postdata.verify(directory, 100, context=[context]).labels_checked == 1024

    file = directory / "postdata_1.bin"
    sound = file.read_bytes()
    file.write_bytes(sound[:160] + bytes(16) + sound[176:])
    damaged = postdata.verify(directory, 100, context=context)
    assert not damaged
    assert damaged.findings[0][:2] == ("postdata_1.bin", 160)
    assert postdata.verify(directory, 100, repair=True, context=context)
    assert file.read_bytes() == sound
    with pytest.raises(errors.MismatchError):
        postdata.init(directory, commitment_atx_id=bytes(32), context=context)
    with pytest.raises(kiln.KilnError):
        postdata.inspect(tmp_path / "absent")


@pytest.mark.parametrize(
    "call",
    [
        "kiln.post.Generator(bytes(32), context=host).search(0, 2**60, bytes(32))",
        "kiln.postdata.init('d', commitment_atx_id=bytes(32), units=1, **SIZE, context=host)",
        "kiln.scan.Scanner(['a+b'], context=host).scan_stream(itertools.repeat(bytes(1 << 22)))",
    ],
)
def test_other_threads_run_and_ctrl_c_stops_a_long_call(call, tmp_path):
    result = run_python(
        "import itertools, os, signal, threading, kiln_compute as kiln\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"os.chdir({str(tmp_path)!r})\n"
        "SIZE = {'labels_per_unit': 2**22}\n"
        "host = kiln.Context('host')\n"
        "threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()\n"
        f"try: {call}\n"
        "except KeyboardInterrupt: print('stopped')"
    )
    assert result.stdout == "stopped\n", result.stderr


def test_a_callback_runs_on_the_calling_thread_and_may_stop_the_call(context):
    def give_up(done, total):
        raise LookupError(threading.current_thread().name)

    with pytest.raises(LookupError, match="MainThread"):
        post.Generator(bytes(32), n=16, context=context).search(
            0, 2**60, bytes(32), progress=give_up
        )


def test_a_file_is_read_into_pinned_memory_and_scanned_there(context, tmp_path):
    (tmp_path / "text").write_bytes(b"a key")
    pinned = context.pinned(8)
    with (tmp_path / "text").open("rb") as file:
        size = file.readinto(pinned)
    assert pinned.tobytes() == b"a key\0\0\0"
    scanner = scan.Scanner(["key$", "b"], context=context)
    assert scanner.scan([pinned[:size]]).tolist() == [[True, False]]
    with pytest.raises(ValueError, match="size is 0"):
        context.pinned(0)


def test_scanning_takes_any_buffer_of_any_size(context):
    scanner = scan.Scanner(["a+b", b"^key$", "é"], context=context)
    large = b"a" * (9 << 20) + b"b"
    texts = [
        b"aab",
        "key",
        large,
        bytearray(),
        memoryview(b"k.e.y.")[::2],
        np.frombuffer("é ab".encode(), np.uint8),
    ]
    assert scanner.scan(texts).astype(int).tolist() == [
        [1, 0, 0],
        [0, 1, 0],
        [1, 0, 0],
        [0, 0, 0],
        [0, 1, 0],
        [1, 0, 1],
    ]
    assert scanner.scan([b"ab", b""] * 10_000).sum(axis=0).tolist() == [10_000, 0, 0]
    assert scanner.scan([]).shape == (0, 3)
    assert scanner.scan_stream([b"k", b"", "ey"]).tolist() == [False, True, False]
    assert scan.Scanner(["^.$"], utf8=True, context=context).scan(["é"]).all()
    for mistake in (b"one text", [np.array(["ab"])], [array.array("i", [97, 98])], [7]):
        with pytest.raises(TypeError, match="one text|scanned as bytes|a text must be"):
            scanner.scan(mistake)
    with pytest.raises(TypeError, match="a pattern must be .* not Pattern"):
        scan.Scanner([re.compile("a")], context=context)


def test_a_str_takes_characters_and_bytes_take_bytes(context):
    patterns = ["(?i)école", b"^.{4}$", "^.{4}$", b"\\xff", "a("]

    def rows(**options):
        scanner = scan.Scanner(patterns, skip_refused=True, context=context, **options)
        assert [refusal.pattern for refusal in scanner.refusals] == [4]
        texts = ["ÉCOLE", "café", b"\xff"]
        found = scanner.scan(texts)
        assert np.array_equal(found, [scanner.scan_stream([text]) for text in texts])
        return [np.flatnonzero(row).tolist() for row in found]

    assert rows() == [[0], [2], [3]]
    assert rows(utf8=True) == [[0], [1, 2], []]
    assert rows(utf8=False) == [[], [], [3]]


def finds_a_token(scanner):
    assert scanner.scan(["tok_7", "plain"]).tolist() == [[True], [False]]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.parametrize("provider", [None, "host"])
def test_a_scanner_works_in_another_process(start, provider):
    scanner = scan.Scanner([r"tok_\d+"], context=provider and kiln.Context(provider))
    worker = multiprocessing.get_context(start).Process(target=finds_a_token, args=(scanner,))
    worker.start()
    worker.join()
    assert worker.exitcode == 0
    finds_a_token(scanner)


def test_refused_patterns_are_all_named(context):
    patterns = ["(?=x)", "fine", "a("]
    with pytest.raises(scan.PatternError) as raised:
        scan.Scanner(patterns, context=context)
    assert [refusal.pattern for refusal in pickle.loads(pickle.dumps(raised.value)).refusals] == [
        0,
        2,
    ]
    assert scan.Scanner(patterns, skip_refused=True, context=context).scan(["fine"]).tolist() == [
        [False, True, False]
    ]


def test_a_trace_is_indexed_by_column(context):
    events = np.array([[5, 2, 3], [30, 10, 20]], np.uint32)
    structured = np.array([(5, 2, 3), (30, 10, 20)], [("out", "u4"), ("in1", "u4"), ("in2", "u4")])
    expected = np.zeros((3, 32), np.uint32)
    expected[:, :2] = events.T
    wide = events.astype(np.int64)
    for mistake in wide, memoryview(wide), array.array("q", wide.flat), array.array("f", wide.flat):
        with pytest.raises(ValueError, match="words are uint32"):
            trace.generate(trace.Chip.BASE_ALU, trace.Part.MAIN, mistake, context=context)
    words = array.array("I", events.flat)
    for records in (events, np.asfortranarray(events), structured, events.tobytes(), words):
        assert np.array_equal(
            trace.generate(trace.Chip.BASE_ALU, trace.Part.MAIN, records, context=context), expected
        )
    assert trace.generate(
        trace.Chip.BASE_ALU, trace.Part.MAIN, b"", height=64, context=context
    ).shape == (3, 64)


def test_a_send_and_its_receive_cancel_in_the_global_chip(context):
    events = np.array([[*range(8), 0], [*range(8), 1]], np.uint32)
    both = trace.generate_global(events, context=context)
    assert both.trace.shape == (241, 32)
    assert list(both.digest[:2]) == [0x01414213, 0x05623730]
    assert (both.bins[:256].sum(), both.bins[256:].sum()) == (8, 2)
    assert np.array_equal(trace.generate_global(b"", height=0, context=context).digest, both.digest)
    assert not np.array_equal(
        trace.generate_global(events[:1], context=context).digest, both.digest
    )


def test_the_manuals_examples_print_what_they_say(tmp_path):
    example = from_manual("python.md", "kiln.post.Generator")
    result = run_python(f"import os; os.chdir({str(tmp_path)!r})\n" + example)
    assert result.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", example), result.stderr
