#!/usr/bin/env python3
"""Draws the benchmarks' first table, of each family beside its peer, as an SVG chart.

usage: tools/chart.py <docs/benchmarks.md >docs/peers.svg
"""
import math
import re
import sys
from dataclasses import dataclass
from html import escape

WIDTH, ROW_HEIGHT = 860, 28
PEER_X, LEVEL_X = 240, 470  # The second is where Kiln is as fast as its peer.
PIXELS_PER_TENFOLD = 180
ROW = re.compile(r"^\| (.+) \| (.+) \| (\d+(?:\.\d+)?) to (\d+(?:\.\d+)?) \|$", re.MULTILINE)


@dataclass
class Comparison:
    work: str
    peer: str
    least: float
    most: float


def comparisons_in(page: str) -> list[Comparison]:
    table = page.partition("| Work | Peer | Times as fast |")[2].partition("\n\n")[0]
    return [Comparison(work, peer, float(least), float(most))
            for work, peer, least, most in ROW.findall(table)]


def x_of(ratio: float) -> float:
    return LEVEL_X + PIXELS_PER_TENFOLD * math.log10(ratio)


def text(x: float, y: float, words: str, style: str = "") -> str:
    plain = re.sub(r"[\x00-\x1f`]", "", words)
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(plain)}</text>'


def draw(comparisons: list[Comparison]) -> str:
    height = ROW_HEIGHT * (len(comparisons) + 2)
    bold = ' font-weight="bold"'
    shapes = [text(8, 20, "Kiln's work", bold), text(PEER_X, 20, "Times as fast as", bold)]
    for ratio in (0.5, 1, 2, 5, 10, 20, 50):
        colour = "#202124" if ratio == 1 else "#dadce0"
        shapes += [
            text(x_of(ratio), 20, f"{ratio:g}", ' text-anchor="middle"'),
            f'<path d="M{x_of(ratio):.0f} {ROW_HEIGHT} V{height - 16}" stroke="{colour}"/>',
        ]
    for index, row in enumerate(comparisons):
        y = ROW_HEIGHT * (index + 2) - 4
        left, right = x_of(row.least), x_of(row.most)
        shapes += [
            text(8, y, row.work),
            text(PEER_X, y, row.peer),
            f'<rect x="{left:.0f}" y="{y - 13}" width="{max(right - left, 2):.0f}" height="17"'
            ' fill="#c8501e"/>',
            text(right + 6, y, f"{row.least:g} to {row.most:g}"),
        ]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        *shapes,
        "</svg>",
    ])


def main() -> None:
    comparisons = comparisons_in(sys.stdin.buffer.read().decode())
    if not comparisons:
        sys.exit("chart.py: standard input has no table of peers; give it docs/benchmarks.md")
    sys.stdout.buffer.write(draw(comparisons).encode() + b"\n")


if __name__ == "__main__":
    main()
