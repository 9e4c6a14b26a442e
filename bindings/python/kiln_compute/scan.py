"""Which of many regular expressions occur in which of many texts. The syntax is RE2's."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kiln_compute import _native
from kiln_compute._arguments import Buffer, as_bytes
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

    Args:
        patterns: The regexes.
        utf8: They take characters, as in Go, and not bytes.
        skip_refused: A pattern that cannot be used never matches, and is listed in `refusals`.
            Otherwise it raises PatternError.
    """

    def __init__(
        self,
        patterns: Iterable[str | bytes],
        *,
        utf8: bool = False,
        skip_refused: bool = False,
        context: Context | None = None,
    ) -> None:
        _require_several("patterns", patterns)
        encoded = [_bytes_of(pattern).tobytes() for pattern in patterns]
        rules = _native.Rules.compile(encoded, bool(utf8))
        self.refusals = [Refusal(*each) for each in rules.refusals()]
        if self.refusals and not skip_refused:
            error = PatternError(
                "\n".join(
                    f"pattern {each.pattern}, column {each.column}: {each.reason}"
                    for each in self.refusals
                )
            )
            error.refusals = self.refusals
            raise error
        self._pattern_count = len(encoded)
        self._context = context or default_context()
        with working_on(self._context) as device:
            self._session = _native.Session.open(device, rules)

    def scan(self, texts: Iterable[Text]) -> NDArray[np.bool_]:
        """Returns a row for each text, in which a column is true if that pattern occurs in it."""
        _require_several("texts", texts)
        rows = []
        batch: list[NDArray[np.uint8]] = []
        size = 0
        most = self._batch_bytes
        for text in map(_bytes_of, texts):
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
        row = np.zeros(self._pattern_count, np.bool_)
        with working_on(self._context):
            stream = _native.Stream(self._session)
            for piece in map(_bytes_of, pieces):
                most = self._batch_bytes
                for start in range(0, piece.size, most):
                    stream.write(piece[start : start + most])
            row[stream.finish()] = True
        return row

    @property
    def _batch_bytes(self) -> int:
        # Python sees a signal only between two batches, and the host is slow.
        return 256 << 10 if self._context.is_host else 8 << 20

    def _scan_batch(self, texts: list[NDArray[np.uint8]]) -> NDArray[np.bool_]:
        found = np.zeros((len(texts), self._pattern_count), np.bool_)
        if texts:
            starts = np.cumsum([0] + [text.size for text in texts[:-1]], dtype=np.uint64)
            with working_on(self._context):
                self._session.scan(np.concatenate(texts), starts, found)
        return found


# With the most patterns, the library's bitmap has room for this many rows.
_MOST_TEXTS = 16_384


def _bytes_of(text: Text) -> NDArray[np.uint8]:
    if isinstance(text, str):
        text = text.encode(errors="surrogateescape")
    elif isinstance(text, np.ndarray) and text.dtype.itemsize != 1:
        raise TypeError(f"an array is scanned as bytes, so it cannot have the type {text.dtype}")
    return as_bytes(text)


def _require_several(name: str, items: object) -> None:
    if isinstance(items, str | bytes | bytearray | memoryview):
        raise TypeError(f"{name} is one text, which would be taken apart; put it in a list")
