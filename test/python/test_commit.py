"""Commitments, held against SP1's answers and against the definitions."""

import json
import os
import re
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from manual import from_manual

import kiln_compute as kiln
from kiln_compute import commit, errors, trace

SMALL = commit.Stage(3, 2, 5)


@pytest.fixture(params=["host", 0], scope="module")
def context(request):
    return kiln.Context(request.param)


def random_words(*shape):
    return np.random.default_rng(1).integers(0, trace.PRIME, shape, np.uint32)


def as_hex(words):
    return "".join(f"{word:08x}" for word in np.ravel(words))


def test_sp1s_answer(context):
    vectors = json.loads((Path(__file__).parents[1] / "data" / "commit.json").read_text())
    (case,) = [each for each in vectors["commit"] if each["name"] == "all_p_minus_1"]
    traces = [np.full((w, h), int(case["fill"], 16), np.uint32) for h, w in case["tables"]]
    for keeps in (False, True):
        stage = (case["s"], case["b"], case["m"])
        tree = commit.commit(traces, stage, keep_codeword=keeps, context=context)
        for name in ("root", "inner", "commitment"):
            assert as_hex(getattr(tree, name)) == case[name]
        opening = tree.open(each["row"] for each in case["openings"])
        for expected, values, siblings in zip(case["openings"], *opening[1:], strict=True):
            assert as_hex(values) == expected["values"]
            assert as_hex(siblings) == "".join(expected["siblings"])
        commit.verify(commit.Layout(case["tables"], stage), tree.commitment, opening)


def test_a_codeword_has_its_polynomials_values_in_bit_reversed_order(context):
    columns = random_words(3, 8)
    codeword = commit.encode(columns, 2, context=context)
    generator = pow(3, 127 << 19, trace.PRIME)
    for row in range(32):
        x = pow(generator, int(f"{row:05b}"[::-1], 2), trace.PRIME)
        values = [sum(int(c) * x**i for i, c in enumerate(each)) % trace.PRIME for each in columns]
        assert list(codeword[:, row]) == values


def test_the_halves_make_the_whole_whatever_the_arrays_order(context):
    columns = random_words(9, 8)
    options = {"permutation": commit.Permutation.PLONKY3, "context": context}
    whole = commit.commit([np.asfortranarray(columns), random_words(4, 0)], SMALL, **options)
    tree = commit.build_tree(commit.encode(columns, 2, context=context).T.copy().T, **options)
    assert tree.root == whole.root != commit.commit([columns], SMALL, context=context).root
    opening = tree.open(np.array([31, 2]))
    commit.verify(whole.layout, whole.commitment, opening)
    sizes = {"log_height": 5, "width": 9, "permutation": commit.Permutation.PLONKY3}
    commit.verify_root(tree.root, opening, **sizes)
    with pytest.raises(errors.MismatchError, match="they need"):
        commit.verify_root(
            tree.root, opening._replace(values=opening.values.reshape(9, 2)), **sizes
        )
    with pytest.raises(errors.MismatchError, match="they need"):
        commit.verify_root(
            tree.root, opening._replace(siblings=opening.siblings[..., None]), **sizes
        )
    opening.values[1, 8] ^= 1
    with pytest.raises(errors.MismatchError, match="row 2"):
        commit.verify_root(tree.root, opening, **sizes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: commit.commit([]), "0 tables"),
        (lambda: commit.commit([random_words(3, 0)]), "no cells"),
        (lambda: commit.commit(random_words(3, 4)), "a list of traces"),
        (lambda: commit.commit([random_words(3)]), "trace 0: the shape is"),
        (lambda: commit.commit([np.ones((2, 2))]), "words are uint32"),
        (lambda: commit.commit([np.full((1, 2), 2**31, np.uint32)], SMALL), "cell 0 is 0x80000000"),
        (lambda: commit.commit([random_words(1, 1)], (22, 3, 22)), "at most 24"),
        (lambda: commit.commit([random_words(1, 1)], (2, -1, 2)), "log_blowup is -1"),
        (lambda: commit.encode(random_words(2, 6), 1), "a power of two"),
        (lambda: commit.encode(random_words(2, 4), 60), "at most 24"),
        (lambda: commit.build_tree(random_words(0, 4)), "width is 0"),
        (lambda: commit.build_tree(random_words(1, 4)).open([4]), "no row 4"),
        (lambda: commit.build_tree(random_words(1, 4)).open([-1]), "a row is -1"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(errors.InvalidArgumentError, match=message):
        call()


def test_an_argument_of_another_kind_is_named():
    for stage in ("shrink", commit.Layout([])):
        with pytest.raises(TypeError, match="give a Stage"):
            commit.commit([random_words(1, 1)], stage)
    with pytest.raises(TypeError, match="give a Context"):
        commit.commit([random_words(1, 1)], context="host")


def test_ctrl_c_stops_a_commitment():
    traces = [np.zeros((64, 2**20), np.uint32)]  # This would take the host a minute.
    host = kiln.Context("host")
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        commit.commit(traces, (20, 4, 20), context=host)
    assert commit.commit([random_words(1, 1)], SMALL, context=host).width == 1


def test_the_manuals_example(capsys):
    example = from_manual("python.md", "kiln.commit.commit")
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall("  # (.*)", example)
