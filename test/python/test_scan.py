"""Spans and replacements, in lists and in Arrow's columns."""

import gc
import itertools
import random
import re
import signal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kiln_compute as kiln
from kiln_compute import scan

PATTERNS = [r"[a-zé]+@[a-z]+", r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}"]
WORDS = ["me@here", "rené@là", "10.0.0.1", "plain", "😀", "a rather longer run of words", "1.2"]


@pytest.fixture(params=["host", 0], scope="module")
def scanner(request):
    return scan.Scanner(PATTERNS, context=kiln.Context(request.param))


def rows_of(count):
    chance = random.Random(count)
    return [
        None if chance.random() < 0.1 else " ".join(chance.choices(WORDS, k=chance.randrange(4)))
        for _ in range(count)
    ]


def spans_in(text):
    patterns = PATTERNS if isinstance(text, str) else [each.encode() for each in PATTERNS]
    found = [
        (index, *match.span())
        for index, pattern in enumerate(patterns)
        for match in re.finditer(pattern, text)
    ]
    return sorted(found, key=lambda span: span[1])


def redacted(text):
    return text and re.sub(PATTERNS[1], "<ip>", re.sub(PATTERNS[0], "<é>", text))


def test_a_list_of_str_counts_characters(scanner):
    rows = rows_of(500)
    expected = [(row, *span) for row, text in enumerate(rows) for span in spans_in(text or "")]
    assert scanner.find(rows).tolist() == expected
    assert scanner.replace(iter(rows), ["<é>", "<ip>"]) == [redacted(text) for text in rows]
    assert scanner.find([]).dtype == scan.SPAN


def test_each_text_keeps_its_kind(scanner):
    texts = ["é a@b", "é a@b".encode(), bytearray(b"a@b"), "\udcff a@b", None]
    assert scanner.find(texts)["start"].tolist() == [2, 3, 0, 2]
    assert scanner.replace(texts, "*") == ["é *", "é *".encode(), b"*", "\udcff *", None]
    with pytest.raises(ValueError, match="1 replacements for 2 patterns"):
        scanner.replace(texts, ["*"])
    with pytest.raises(TypeError, match="is a dict"):
        scanner.replace(texts, dict.fromkeys(PATTERNS, "*"))
    with pytest.raises(TypeError, match="one text"):
        scanner.find("a@b")
    with pytest.raises(TypeError, match="a piece is None"):
        scanner.scan_stream([None])


def test_a_pattern_of_bytes_takes_whole_characters_of_a_text():
    mixed = scan.Scanner([b"\\xa9", "a.", b"\\B"])
    assert mixed.find(["é"]).tolist() == [(0, 2, 0, 0), (0, 0, 0, 1), (0, 2, 1, 1)]
    assert mixed.find(["abé"]).tolist() == [(0, 1, 0, 2), (0, 2, 1, 1), (0, 0, 2, 3), (0, 2, 3, 3)]
    assert scan.Scanner([b"."]).find(["€"]).tolist() == [(0, 0, 0, 1)]
    one = scan.Scanner([b"\\xa9"])
    assert one.replace(["é", "é".encode()], "*") == ["*", b"\xc3*"]
    assert pa.array(one.replace(pa.array(["é"]), "*")).to_pylist() == ["*"]


def test_batches_end_between_any_rows_and_a_long_text_is_a_stream(scanner):
    long = " " * (70 << 20) + "é 1.2.3.4"
    texts = ["a@b", long, *["- a@b"] * 300_000]
    spans = scanner.find(texts)
    assert spans[1].tolist() == (1, 1, len(long) - 7, len(long))
    assert np.array_equal(spans["row"], np.arange(len(texts)))
    expected = ["*", long[:-7] + "*", *["- *"] * 300_000]
    for kind in pa.string(), pa.string_view():
        replaced = pa.array(scanner.replace(pa.array(texts, kind), "*"))
        assert replaced.equals(pa.array(expected, replaced.type))


def test_a_generator_may_fill_one_buffer_again(scanner):
    buffer = bytearray(9 << 20)

    def pieces():
        for start in b"a@b", b"---":
            buffer[:3] = start
            yield buffer

    assert scanner.scan(pieces())[:, 0].tolist() == [True, False]


def test_ctrl_c_stops_a_scan(scanner):
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            scanner.find(itertools.repeat("-" * 1000))
    finally:
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize(
    ("kind", "replaced_kind"),
    [
        (pa.string(), pa.string()),
        (pa.large_string(), pa.large_string()),
        (pa.string_view(), pa.large_string()),
        (pa.binary(), pa.binary()),
        (pa.large_binary(), pa.large_binary()),
        (pa.binary_view(), pa.large_binary()),
    ],
)
def test_columns_of_every_layout(scanner, kind, replaced_kind):
    whole = pa.array(rows_of(300), kind)
    for column in (
        whole,
        whole[13:200],
        whole[:0],
        pa.chunked_array([whole[5:9], whole[:0], whole[41:]]),
    ):
        rows = [row.decode() if isinstance(row, bytes) else row for row in column.to_pylist()]
        replaced = pa.array(scanner.replace(column, ["<é>", "<ip>"]))
        replaced.validate(full=True)
        assert replaced.equals(pa.array([redacted(row) for row in rows], replaced_kind))

        found = pa.chunked_array(scanner.find(column))
        found.validate(full=True)
        spans = [None if row is None else spans_in(row.encode()) for row in rows]
        assert [
            row and [tuple(span.values()) for span in row] for row in found.to_pylist()
        ] == spans
        patterns = [row and sorted({span[0] for span in row}) for row in spans]
        assert pa.array(scanner.scan(column)).to_pylist() == patterns


def test_binary_of_a_fixed_size(scanner):
    column = pa.array([b"----", b"-a@b", None], pa.binary(4))[1:]
    assert pa.array(scanner.replace(column, "*")).to_pylist() == [b"-*", None]


def test_bytes_under_a_null_have_no_span_and_are_replaced_too(scanner):
    _, offsets, data = pa.array(["a@b", "c@d"]).buffers()
    column = pa.Array.from_buffers(pa.string(), 2, [pa.py_buffer(b"\x02"), offsets, data])
    assert len(pa.array(scanner.find(column)).values) == 1
    assert pa.array(scanner.replace(column, "*")).buffers()[2].to_pybytes() == b"**"
    assert pa.array(scanner.replace(pa.nulls(2), "*")).to_pylist() == [None, None]


def test_polars_and_pandas_take_the_answers_back(scanner):
    rows = rows_of(100)
    expected = [redacted(row) for row in rows]
    column = scanner.replace(pl.Series("notes", rows)[3:], ["<é>", "<ip>"])
    series = pl.Series(column)
    del column
    gc.collect()
    assert (series.name, series.to_list()) == ("notes", expected[3:])
    starts = pl.Series(scanner.find(pl.Series(["- a@b"]))).list.first().struct.field("start")
    assert starts.to_list() == [2]
    back = pd.Series.from_arrow(scanner.replace(pd.Series(rows), ["<é>", "<ip>"]))
    assert back.equals(pd.Series(expected))


def test_other_columns_are_refused_by_name(scanner):
    for column, reason in [
        (pa.array([1]), "format 'l'"),
        (pa.table({"text": ["a"]}), "one of its columns"),
        (pa.array(["a"]).dictionary_encode(), "cast it"),
    ]:
        with pytest.raises(TypeError, match=reason):
            scanner.find(column)
    with pytest.raises(UnicodeDecodeError):
        scanner.replace(pa.array(["a@b"]), b"\xff")
