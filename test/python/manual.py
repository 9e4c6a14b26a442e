import re
from pathlib import Path


def from_manual(page, word):
    """The one block of Python on that page that has the word."""
    manual = (Path(__file__).parents[2] / "docs" / page).read_text()
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (block,) = [each for each in blocks if word in each]
    return block
