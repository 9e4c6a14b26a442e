"""Which of many regular expressions occur in which of many texts. The syntax is RE2's."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kiln_compute import _native
from kiln_compute._arguments import Buffer, as_array, as_bytes
from kiln_compute.context import Context, default_context, working_on
from kiln_compute.errors import InvalidArgumentError

Text = str | Buffer
"""A str is scanned as UTF-8."""


class Refusal(NamedTuple):
    """Why the pattern with this index cannot be used. The column counts bytes from 1."""

    pattern: int
    column: int
    reason: str


class PatternError(InvalidArgumentError):
    """Some patterns cannot be used; `refusals` has each of them."""

    refusals: list[Refusal]


class Scanner:
    """Patterns, compiled and resident on a provider. Ctrl-C stops any of its scans.

    It can be pickled, and works on after a fork, as its context does.

    Args:
        patterns: The regexes.
        utf8: Whether they all take characters, as in Go, or all take bytes. By default a str takes
            characters, and bytes take bytes.
        skip_refused: A pattern that cannot be used never matches, and is listed in `refusals`.
            Otherwise it raises PatternError.
    """

    def __init__(
        self,
        patterns: Iterable[str | bytes],
        *,
        utf8: bool | None = None,
        skip_refused: bool = False,
        context: Context | None = None,
    ) -> None:
        _require_several("patterns", patterns)
        given = list(patterns)
        self._patterns = [_bytes_of("a pattern", pattern).tobytes() for pattern in given]
        self._modes = [isinstance(each, str) if utf8 is None else bool(utf8) for each in given]
        self._context = context or default_context()
        self._compile()
        self.refusals = sorted(
            Refusal(columns[index], column, reason)
            for columns, rules in self._rule_sets
            for index, column, reason in rules.refusals()
        )
        if self.refusals and not skip_refused:
            error = PatternError(
                "\n".join(
                    f"pattern {each.pattern}, column {each.column}: {each.reason}"
                    for each in self.refusals
                )
            )
            error.refusals = self.refusals
            raise error
        self._open()

    def _compile(self) -> None:
        """Makes a set of rules for each mode, with the indexes of its patterns."""
        self._rule_sets = []
        for utf8 in sorted(set(self._modes)) or [False]:
            columns = [index for index, mode in enumerate(self._modes) if mode == utf8]
            rules = _native.Rules.compile([self._patterns[index] for index in columns], utf8)
            self._rule_sets.append((columns, rules))

    def _open(self) -> None:
        with working_on(self._context) as device:
            self._opened = [
                (np.array(columns, np.uint64), _native.Session.open(device, rules))
                for columns, rules in self._rule_sets
            ]
            self._device = device

    @property
    def _sessions(self) -> list[tuple[NDArray[np.uint64], _native.Session]]:
        if self._device is not self._context._device:
            self._open()
        return self._opened

    def __getstate__(self) -> dict[str, Any]:
        native = ("_rule_sets", "_opened", "_device")
        return {name: value for name, value in vars(self).items() if name not in native}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._compile()
        self._open()

    def scan(self, texts: Iterable[Text]) -> NDArray[np.bool_]:
        """Returns a row for each text, in which a column is true if that pattern occurs in it."""
        _require_several("texts", texts)
        rows = []
        batch: list[NDArray[np.uint8]] = []
        size = 0
        most = self._batch_bytes
        for text in (_bytes_of("a text", each) for each in texts):
            if size + text.size > most or len(batch) == _MOST_TEXTS:
                rows.append(self._scan_batch(batch))
                batch, size = [], 0
            if text.size > most:
                rows.append(self.scan_stream([text])[np.newaxis])
            else:
                batch.append(text)
                size += text.size
        return np.concatenate([*rows, self._scan_batch(batch)])

    def scan_stream(self, pieces: Iterable[Text]) -> NDArray[np.bool_]:
        """Returns the row of one text of any length, which comes in pieces of any size."""
        _require_several("pieces", pieces)
        row = np.zeros(len(self._patterns), np.bool_)
        with working_on(self._context):
            streams = [(columns, _native.Stream(session)) for columns, session in self._sessions]
            for piece in (_bytes_of("a piece", each) for each in pieces):
                most = self._batch_bytes
                for start in range(0, piece.size, most):
                    for _, stream in streams:
                        stream.write(piece[start : start + most])
            for columns, stream in streams:
                row[columns[stream.finish()]] = True
        return row

    @property
    def _batch_bytes(self) -> int:
        # Python sees a signal only between two batches, and the host is slow.
        return 256 << 10 if self._context.is_host else 8 << 20

    def _scan_batch(self, texts: list[NDArray[np.uint8]]) -> NDArray[np.bool_]:
        found = np.zeros((len(texts), len(self._patterns)), np.bool_)
        if texts:
            starts = np.cumsum([0] + [text.size for text in texts[:-1]], dtype=np.uint64)
            joined = np.concatenate(texts)
            with working_on(self._context):
                for columns, session in self._sessions:
                    session.scan(joined, starts, columns, found)
        return found


# With the most patterns, the library's bitmap has room for this many rows.
_MOST_TEXTS = 16_384


def _bytes_of(name: str, text: Text) -> NDArray[np.uint8]:
    array = as_array(name, text.encode(errors="surrogateescape") if isinstance(text, str) else text)
    if array.itemsize != 1:
        raise TypeError(f"an array is scanned as bytes, so it cannot have the type {array.dtype}")
    return as_bytes(array)


def _require_several(name: str, items: object) -> None:
    if isinstance(items, str | bytes | bytearray | memoryview):
        raise TypeError(f"{name} is one text, which would be taken apart; put it in a list")
