"""The manual's recipes, in the libraries that they are for."""

import os
import subprocess
import sys

import pytest
from manual import from_manual


@pytest.mark.parametrize("word", ["import polars", "import datasets"])
def test_a_recipe_prints_what_its_comments_say(word, tmp_path):
    recipe = from_manual("python.md", word)
    (tmp_path / "recipe.py").write_text(recipe)
    settings = {**os.environ, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    result = subprocess.run(
        [sys.executable, "-B", "recipe.py"],
        cwd=tmp_path,
        env=settings,
        capture_output=True,
        text=True,
        timeout=300,
    )
    expected = [line.split("  # ")[1] for line in recipe.splitlines() if "print(" in line]
    assert expected
    assert result.stdout.splitlines() == expected, result.stderr
