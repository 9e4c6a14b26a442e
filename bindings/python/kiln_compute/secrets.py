"""Secrets in texts, columns and files, by Kiln's built-in rules or a gitleaks config."""

import functools
import os
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, overload

from kiln_compute import _native
from kiln_compute._arguments import whole_number
from kiln_compute._native import Column
from kiln_compute._texts import ArrowColumn, Text, context_after, host_context, text_bytes
from kiln_compute.context import Context, working_on
from kiln_compute.errors import InvalidArgumentError, KilnWarning, StorageError

FilePath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_OneText = str | bytes | bytearray | memoryview


@dataclass(frozen=True)
class Finding:
    """A secret, and where it is. For an encoded one, the place is that of its encoded form."""

    rule: str
    description: str
    path: str | None
    """None in a text. A ! stands before a path within an archive."""
    line: int
    column: int
    """The line and column of the match count from 1, and the column counts characters."""
    start: int
    end: int
    """These slice the secret from its text: by characters in a str, and otherwise by bytes. A
    file's text is UTF-8 without a byte order mark."""
    match: str
    """Without `show_secrets`, it has only words that the rule itself spells out."""
    tags: tuple[str, ...]
    secret: str | None = field(repr=False)
    """None without `show_secrets`."""
    row: int | None = None
    """The index of its text, or None in a file."""


class Findings(list[Finding]):
    """The findings in some paths."""

    left_out: dict[str, int]
    """Counts what was not scanned or not reported, by reasons such as "links"."""


class IncompleteScanError(StorageError):
    """Something could not be read. `findings` has those of all the rest."""

    findings: Findings


class Detector:
    """Rules, compiled. It decodes as `kiln-secrets` does, and Ctrl-C stops any of its scans.

    Threads may share it. It can be pickled, and then reads its config again.

    Args:
        config: A gitleaks config. Without one, Kiln's built-in rules apply.
        default_config: gitleaks' default config, for one that has `useDefault`. By default it is
            the file in KILN_SECRETS_DEFAULT_CONFIG.
        show_secrets: Findings have their secret, and all of their match.
        ignore_gitleaks_allow: A line that has `gitleaks:allow` gives findings too.
        max_decode_depth: The most rounds of decoding.
        context: Without one, it begins on the host, and loads drivers only for much text.
    """

    def __init__(
        self,
        config: FilePath | None = None,
        *,
        default_config: FilePath | None = None,
        show_secrets: bool = False,
        ignore_gitleaks_allow: bool = False,
        max_decode_depth: int = 5,
        context: Context | None = None,
    ) -> None:
        if default_config is None:
            default_config = os.environ.get("KILN_SECRETS_DEFAULT_CONFIG") or None
        self._config = None if config is None else os.path.abspath(_encoded(config))
        self._options: dict[str, Any] = {
            "default_config": default_config and os.path.abspath(_encoded(default_config)),
            "show_secrets": show_secrets,
            "ignore_gitleaks_allow": ignore_gitleaks_allow,
            "max_decode_depth": max_decode_depth,
            "context": context,
        }
        self._native = _native.Detector.load(
            self._config or b"",
            self._options["default_config"] or b"",
            not ignore_gitleaks_allow,
            bool(show_secrets),
            whole_number("max_decode_depth", max_decode_depth, bits=8),
        )
        _warn(self._native.warnings())

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Detector, **self._options), (self._config,)

    def _at_work(self) -> AbstractContextManager[_native.Device]:
        chosen = self._options["context"] or context_after(self._native.bytes_scanned())
        return working_on(chosen or host_context())

    @overload
    def scan(self, texts: ArrowColumn) -> Column: ...
    @overload
    def scan(self, texts: str | bytes | Iterable[Text | None]) -> list[Finding]: ...
    def scan(self, texts: Any) -> Column | list[Finding]:
        """Returns the findings of one text or of several, by row and start.

        For an Arrow column, each row gets a list of its secrets' rule, start and end, in bytes.
        """
        with self._at_work() as device:
            if isinstance(texts, ArrowColumn):
                return self._native.scan_column(device, texts)
            rows = [texts] if isinstance(texts, _OneText) else texts
            return [Finding(**each) for each in self._native.scan_list(device, rows, text_bytes)]

    @overload
    def redact(self, texts: ArrowColumn, replacement: str = ...) -> Column: ...
    @overload
    def redact(self, texts: str, replacement: str = ...) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def redact(self, texts: bytes, replacement: str = ...) -> bytes: ...
    @overload
    def redact(self, texts: Iterable[Text | None], replacement: str = ...) -> list[Any]: ...
    def redact(self, texts: Any, replacement: str = "REDACTED") -> Any:
        """Returns the texts with the replacement for each secret, and for its copies in that text.

        An encoded part that holds a secret is replaced whole. `gitleaks:allow` has no effect.
        """
        if not isinstance(replacement, str):
            raise TypeError(f"the replacement is a {type(replacement).__name__}; give a str")
        with self._at_work() as device:
            if isinstance(texts, ArrowColumn):
                return self._native.redact_column(device, texts, replacement)
            if isinstance(texts, _OneText):
                return self._native.redact_list(device, [texts], text_bytes, replacement)[0]
            return self._native.redact_list(device, texts, text_bytes, replacement)

    def scan_paths(
        self, paths: FilePath | Iterable[FilePath], *, baseline: FilePath | None = None
    ) -> Findings:
        """Scans files and folders, with their archives and ignore files, by this detector's rules.

        A folder's own .gitleaks.toml is not read. Raises IncompleteScanError if anything could not
        be read.
        """
        several = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
        names = [_encoded(path) for path in several]
        with self._at_work() as device:
            found, left_out, errors, said = self._native.scan_paths(
                device, names, b"" if baseline is None else _encoded(baseline)
            )
        _warn(said)
        findings = Findings(Finding(**each) for each in found)
        findings.left_out = left_out
        if errors:
            error = IncompleteScanError("\n".join(errors))
            error.findings = findings
            raise error
        return findings


def _encoded(path: FilePath) -> bytes:
    name = os.fsencode(path)
    if not name or b"\0" in name:
        raise InvalidArgumentError(f"{name!r} is no path")
    return b"./-" if name == b"-" else name  # The library would read standard input.


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, KilnWarning, stacklevel=3)
