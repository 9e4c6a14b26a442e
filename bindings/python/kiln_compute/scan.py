"""Which of many regular expressions occur in which of many texts, and where, in RE2's syntax."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from kiln_compute import _native
from kiln_compute._native import Column as Column
from kiln_compute._texts import ArrowColumn as ArrowColumn
from kiln_compute._texts import Text as Text
from kiln_compute._texts import bytes_of, context_after, host_context, require_several, text_bytes
from kiln_compute.context import Context, working_on
from kiln_compute.errors import InvalidArgumentError

SPAN = np.dtype([(field, np.int64) for field in ("row", "pattern", "start", "end")])
"""What `find` gives for each match in a list of texts."""

Replacement = str | bytes | bytearray | Sequence[str | bytes]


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

    Its calls take an iterable of texts, or an Arrow column, for which they return a `Column`. A
    text that is None or null has no match.

    It can be pickled, and works on after a fork, as its context does.

    Args:
        patterns: The regexes.
        utf8: Whether they all take characters, as in Go, or all take bytes. By default a str takes
            characters, and bytes take bytes.
        skip_refused: A pattern that cannot be used never matches, and is listed in `refusals`.
            Otherwise it raises PatternError.
        context: Without one, it begins on the host, and loads drivers only for much text.
    """

    def __init__(
        self,
        patterns: Iterable[str | bytes],
        *,
        utf8: bool | None = None,
        skip_refused: bool = False,
        context: Context | None = None,
    ) -> None:
        require_several("patterns", patterns)
        given = list(patterns)
        self._patterns = [bytes_of("a pattern", pattern).tobytes() for pattern in given]
        self._modes = [isinstance(each, str) if utf8 is None else bool(utf8) for each in given]
        self._context = context
        self._compile()
        self.refusals = sorted(
            Refusal(columns[index], column, reason)
            for rules, columns, _ in self._rule_sets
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
        with self._at_work():
            pass

    def _compile(self) -> None:
        """Makes a set of rules for each mode, with the indexes of its patterns."""
        self._rule_sets = []
        for utf8 in sorted(set(self._modes)) or [False]:
            columns = [index for index, mode in enumerate(self._modes) if mode == utf8]
            rules = _native.Rules.compile([self._patterns[index] for index in columns], utf8)
            self._rule_sets.append((rules, columns, not utf8))
        self._opened: tuple[_native.Device, _native.Scanner] | None = None

    @contextmanager
    def _at_work(self) -> Iterator[_native.Scanner]:
        scanned = 0 if self._opened is None else self._opened[1].bytes_scanned()
        self._context = self._context or context_after(scanned)
        with working_on(self._context or host_context()) as device:
            if self._opened is None or self._opened[0] is not device:
                self._opened = device, _native.Scanner.open(device, self._rule_sets)
            yield self._opened[1]

    def __getstate__(self) -> dict[str, Any]:
        native = ("_rule_sets", "_opened")
        return {name: value for name, value in vars(self).items() if name not in native}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._compile()

    @overload
    def scan(self, texts: ArrowColumn) -> Column: ...
    @overload
    def scan(self, texts: Iterable[Text | None]) -> NDArray[np.bool_]: ...
    def scan(self, texts: ArrowColumn | Iterable[Text | None]) -> Column | NDArray[np.bool_]:
        """Returns a row for each text, in which a column is true if that pattern occurs in it.

        For an Arrow column, each row gets a list of the indexes of those patterns.
        """
        with self._at_work() as scanner:
            if isinstance(texts, ArrowColumn):
                return scanner.scan_column(texts)
            require_several("texts", texts)
            count, pairs = scanner.scan_list(texts, text_bytes)
        found = np.zeros((count, len(self._patterns)), np.bool_)
        found[pairs[:, 0], pairs[:, 1]] = True
        return found

    @overload
    def find(self, texts: ArrowColumn) -> Column: ...
    @overload
    def find(self, texts: Iterable[Text | None]) -> NDArray[np.void]: ...
    def find(self, texts: ArrowColumn | Iterable[Text | None]) -> Column | NDArray[np.void]:
        """Returns a `SPAN` for each match, by row and start. In a str they count characters.

        For an Arrow column, each row gets a list of its matches' pattern, start and end, in bytes.
        """
        with self._at_work() as scanner:
            if isinstance(texts, ArrowColumn):
                return scanner.find_in_column(texts)
            require_several("texts", texts)
            return scanner.find_in_list(texts, text_bytes).reshape(-1).view(SPAN)

    @overload
    def replace(self, texts: ArrowColumn, replacement: Replacement) -> Column: ...
    @overload
    def replace(self, texts: Iterable[Text | None], replacement: Replacement) -> list[Any]: ...
    def replace(
        self, texts: ArrowColumn | Iterable[Text | None], replacement: Replacement
    ) -> Column | list[Any]:
        """Returns the texts with one replacement, or one for each pattern, in place of the matches.

        Matches that overlap are replaced as one, by the first's. A str gives a str, None stays
        None, and any other text gives bytes.
        """
        encoded = self._encoded(replacement)
        with self._at_work() as scanner:
            if isinstance(texts, ArrowColumn):
                return scanner.replace_in_column(texts, encoded)
            require_several("texts", texts)
            return scanner.replace_in_list(texts, text_bytes, encoded)

    def _encoded(self, replacement: Replacement) -> list[bytes]:
        remedy = "give one text, or a list with one for each pattern"
        if not isinstance(replacement, Sequence):
            raise TypeError(f"the replacement is a {type(replacement).__name__}; {remedy}")
        if isinstance(replacement, str | bytes | bytearray):
            return [bytes_of("the replacement", replacement).tobytes()]
        if len(replacement) != len(self._patterns):
            counts = f"{len(replacement)} replacements for {len(self._patterns)} patterns"
            raise InvalidArgumentError(f"there are {counts}; {remedy}")
        return [bytes_of("a replacement", each).tobytes() for each in replacement]

    def scan_stream(self, pieces: Iterable[Text]) -> NDArray[np.bool_]:
        """Returns the row of one text of any length, which comes in pieces of any size."""
        require_several("pieces", pieces)
        row = np.zeros(len(self._patterns), np.bool_)
        with self._at_work() as scanner:
            row[scanner.scan_stream(pieces, functools.partial(bytes_of, "a piece"))] = True
        return row
