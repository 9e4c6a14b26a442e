"""SP1's commitment to its traces: an encoding, and a Merkle tree over its rows.

Every word is an element of KoalaBear in Montgomery form, as in `trace`. A matrix is an array of
uint32 that is indexed by column and then by row. Ctrl-C stops any call that takes a context.
"""

import operator
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kiln_compute import _native
from kiln_compute._arguments import whole_number
from kiln_compute.context import Context, working_on
from kiln_compute.errors import InvalidArgumentError, MismatchError

Words = NDArray[np.uint32]
Digest = tuple[int, ...]
"""Eight words."""


class Permutation(IntEnum):
    """Poseidon2 as SP1 v6 has it, or as Plonky3 has it today."""

    SP1 = 0
    PLONKY3 = 1


class Stage(NamedTuple):
    """The parameters of a stage of SP1's prover. The first two add up to at most 24."""

    log_stacking_height: int
    log_blowup: int
    log_max_rows: int


CORE = Stage(21, 2, 22)
RECURSION = Stage(20, 2, 21)
SHRINK = Stage(18, 3, 19)


class Table(NamedTuple):
    """The size of a trace, with its padding: its array's shape, reversed. The height may be 0."""

    height: int
    width: int


class Layout(NamedTuple):
    """What the prover and the verifier agree on."""

    tables: Sequence[Table]
    stage: Stage = CORE
    permutation: Permutation = Permutation.SP1


class Opening(NamedTuple):
    """Some rows of a tree. Each array has an entry for each of them."""

    rows: NDArray[np.uint64]
    values: Words
    siblings: Words
    """A row's digests, from its leaf up."""


class Tree:
    """A Merkle tree on a context's provider. `commit` and `build_tree` make one.

    Attributes:
        log_height: The tree has 2**log_height rows.
        width: The values of a row.
    """

    def __init__(self, native: _native.Tree, context: Context | None) -> None:
        self._native = native
        self._context = context
        self.root: Digest = tuple(native.root())
        self.log_height = native.log_height()
        self.width = native.width()

    def open(self, rows: Iterable[int]) -> Opening:
        """Returns these rows, in their order, once they verify."""
        numbers = _row_numbers(rows)
        values = np.empty((numbers.size, self.width), np.uint32)
        siblings = np.empty((numbers.size, self.log_height, 8), np.uint32)
        with working_on(self._context):
            self._native.open((numbers, values.reshape(-1), siblings.reshape(-1)))
        return Opening(numbers, values, siblings)


class CommittedTree(Tree):
    """A tree whose root is bound to a layout, first in `inner` and then in `commitment`."""

    def __init__(self, native: _native.Tree, context: Context | None, layout: Layout) -> None:
        super().__init__(native, context)
        self.layout = layout
        self.inner: Digest = tuple(native.inner())
        self.commitment: Digest = tuple(native.commitment())


def commit(
    traces: Iterable[Words],
    stage: Stage = CORE,
    *,
    permutation: Permutation = Permutation.SP1,
    keep_codeword: bool = False,
    context: Context | None = None,
) -> CommittedTree:
    """Commits to a copy of the traces, in their order.

    Args:
        traces: Matrices as `trace.generate` returns them. SP1 sorts them by their chips' names.
        keep_codeword: Makes openings cheap, for 2**log_blowup times the traces' memory.
    """
    if isinstance(traces, np.ndarray) and traces.ndim == 2:
        raise InvalidArgumentError("give a list of traces, even of one: [trace]")
    matrices = [_matrix(f"trace {index}", each) for index, each in enumerate(traces)]
    tables = tuple(Table(height=each.shape[1], width=each.shape[0]) for each in matrices)
    layout = Layout(tables, _stage(stage), Permutation(permutation))
    cells = np.concatenate([np.empty(0, np.uint32), *matrices], axis=None)
    with working_on(context) as device:
        native = _native.commit(device, _layout_values(layout), cells, bool(keep_codeword))
    return CommittedTree(native, context, layout)


def verify(layout: Layout, commitment: Iterable[int], opening: Opening) -> None:
    """Raises MismatchError unless every row is what was committed to."""
    _native.verify_commitment(_layout_values(layout), _digest(commitment), _arrays(opening))


def encode(columns: Words, log_blowup: int, *, context: Context | None = None) -> Words:
    """Turns each column of coefficients into 2**log_blowup times as many values.

    A column's length is a power of two. The values are in bit-reversed order.
    """
    matrix = _matrix("the columns", columns)
    sizes = (_log_height(matrix), _logarithm("log_blowup", log_blowup), len(matrix))
    codeword = np.empty(_native.codeword_words(sizes), np.uint32)
    with working_on(context) as device:
        _native.encode(device, sizes, matrix.ravel(), codeword)
    return codeword.reshape(len(matrix), -1)


def build_tree(
    columns: Words, *, permutation: Permutation = Permutation.SP1, context: Context | None = None
) -> Tree:
    """Makes the tree over a copy of the rows as they are. Their number is a power of two."""
    matrix = _matrix("the columns", columns)
    with working_on(context) as device:
        native = _native.build_tree(
            device, _log_height(matrix), len(matrix), Permutation(permutation), matrix.ravel()
        )
    return Tree(native, context)


def verify_root(
    root: Iterable[int],
    opening: Opening,
    *,
    log_height: int,
    width: int,
    permutation: Permutation = Permutation.SP1,
) -> None:
    """As verify, for a bare root. That does not bind the tree's sizes, so you must know them."""
    _native.verify_root(
        _logarithm("log_height", log_height),
        whole_number("width", width),
        Permutation(permutation),
        _digest(root),
        _arrays(opening),
    )


def _words(name: str, words: Words) -> Words:
    array = np.asarray(words)
    if array.dtype != np.uint32:
        raise InvalidArgumentError(f"{name}: the type is {array.dtype}; words are uint32")
    return array


def _matrix(name: str, columns: Words) -> Words:
    matrix = _words(name, columns)
    if matrix.ndim != 2:
        raise InvalidArgumentError(f"{name}: the shape is {matrix.shape}, not (columns, rows)")
    return matrix


def _log_height(matrix: Words) -> int:
    height: int = matrix.shape[1]
    if height.bit_count() != 1:
        raise InvalidArgumentError(f"a column has {height} rows; it needs a power of two")
    return height.bit_length() - 1


def _row_numbers(rows: Iterable[int]) -> NDArray[np.uint64]:
    return np.array([whole_number("a row", each) for each in rows], np.uint64)


def _digest(words: Iterable[int]) -> list[int]:
    digest = [whole_number("a digest's word", each, bits=32) for each in words]
    if len(digest) != 8:
        raise InvalidArgumentError(f"a digest has 8 words, not {len(digest)}")
    return digest


def _logarithm(name: str, value: int) -> int:
    if not 0 <= operator.index(value) < 2**32:
        raise InvalidArgumentError(f"{name} is {value}, which is the logarithm of no size")
    return operator.index(value)


def _stage(given: Stage) -> Stage:
    if not isinstance(given, tuple | list) or isinstance(given, Layout) or len(given) != 3:
        raise TypeError(f"the stage is a {type(given).__name__}; give a Stage, such as commit.CORE")
    return Stage(*map(_logarithm, Stage._fields, given))


def _layout_values(layout: Layout) -> tuple[Stage, int, list[list[int]]]:
    return (
        _stage(layout.stage),
        Permutation(layout.permutation),
        [[whole_number("a table's size", size) for size in Table(*each)] for each in layout.tables],
    )


def _arrays(opening: Opening) -> tuple[NDArray[np.uint64], Words, Words]:
    rows = _row_numbers(opening.rows)
    values = _words("the values", opening.values)
    siblings = _words("the siblings", opening.siblings)
    # Another shape would verify, and then be read as other rows.
    outer_sizes = siblings.shape[:1] + siblings.shape[2:]
    if values.shape[:-1] != rows.shape or outer_sizes != (rows.size, 8):
        raise MismatchError(
            f"the values have the shape {values.shape} and the siblings {siblings.shape}; "
            f"they need ({rows.size}, width) and ({rows.size}, log_height, 8)"
        )
    return rows, values.ravel(), siblings.ravel()
