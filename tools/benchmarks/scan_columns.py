"""Times replacing in a column of 50-byte rows, beside Polars and beside one long text.

The contenders take turns in one process. Polars gets the alternation of the three patterns, and
Kiln's time includes taking Polars' column and giving it back. A file of id<TAB>regex lines adds a
comparison of those rules on the rows and on the same bytes as one text.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
import pyarrow as pa

from kiln_compute.scan import Scanner

PATTERNS = [
    r"[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}",
    r"\b(?:\d{1,3}\.){3}\d{1,3}\b",
    r"\(?\b\d{3}\)?[-. ]\d{3}[-. ]\d{4}\b",
]
WORDS = ["the", "of", "user", "order", "shipped", "to", "please", "contact", "ticket", "closed"]
ROWS, TURNS = 150_000, 15


def personal_data(chance: random.Random) -> str:
    address = f"{chance.choice(WORDS)}.{chance.choice(WORDS)}@example.com"
    ip = ".".join(str(chance.randrange(256)) for _ in range(4))
    telephone = "-".join(str(chance.randrange(10**size // 5, 10**size)) for size in (3, 3, 4))
    return chance.choice([address, ip, telephone])


def row_with(matches: float, chance: random.Random) -> str:
    words = [personal_data(chance) for _ in range(int(matches + chance.random()))]
    while len(" ".join(words)) < 47:
        words.insert(chance.randrange(len(words) + 1), chance.choice(WORDS))
    return " ".join(words)


def rates(size: int, contenders: dict[str, Callable[[], object]]) -> str:
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(TURNS):
        for name, call in contenders.items():
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)
    return ", ".join(
        f"{name} {size / statistics.median(each) / 1e6:.0f}" for name, each in seconds.items()
    )


def compare(matches: float, rules: Scanner | None) -> None:
    chance = random.Random(1)
    rows = [row_with(matches, chance) for _ in range(ROWS)]
    series, array, text = pl.Series(rows), pa.array(rows), "\n".join(rows).encode()
    scanner, alternation = Scanner(PATTERNS), "|".join(PATTERNS)
    contenders: dict[str, Callable[[], object]] = {
        "Polars": lambda: series.str.replace_all(alternation, "*"),
        "Kiln": lambda: pl.Series(scanner.replace(series, "*")),
        "Kiln on a list": lambda: scanner.replace(rows, "*"),
    }
    print(f"{matches} matches a row, MB/s:", rates(len(text), contenders))
    if rules is not None:
        contenders = {
            "one text": lambda: rules.replace([text], "*"),
            "pyarrow's rows": lambda: rules.replace(array, "*"),
            "Polars' rows": lambda: rules.replace(series, "*"),
        }
        print("  with the file's rules:", rates(len(text), contenders))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=Path)
    path = parser.parse_args().rules
    lines = path.read_text().splitlines() if path else []
    rules = Scanner(line.split("\t", 1)[1] for line in lines) if lines else None
    for matches in 0, 0.1, 0.3, 1, 2:
        compare(matches, rules)


if __name__ == "__main__":
    main()
