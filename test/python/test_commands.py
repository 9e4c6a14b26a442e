"""The commands that pip installs, started as its scripts start them."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tomllib

import kiln_compute as kiln

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def command(name, *arguments):
    module, function = PROJECT["scripts"][name].split(":")
    script = f"from {module} import {function}; {function}()"
    return [sys.executable, "-B", "-X", "importtime", "-c", script, *arguments]


@pytest.mark.parametrize("name", ["kiln-info", "kiln-post", "kiln-scan", "kiln-secrets"])
def test_each_is_its_tool_and_loads_no_numpy(name):
    result = subprocess.run(command(name, "--help"), capture_output=True, text=True, check=True)
    assert f"Usage: {name} " in result.stdout
    assert "_kiln_commands" in result.stderr and "numpy" not in result.stderr
    assert subprocess.check_output(command(name, "--version"), text=True) == kiln.__version__ + "\n"


def test_arguments_input_and_status_pass_unchanged(tmp_path):
    rules = bytes(tmp_path) + b"/it's $not \xff utf-8"
    with open(rules, "w") as file:
        file.write("token\ttok_[0-9]+\n")
    scan = command("kiln-scan", "--provider", "host", "--rules", rules)
    found = subprocess.run(scan, input=b"tok_1", capture_output=True)
    assert (found.returncode, found.stdout) == (0, b"-\ttoken\n")
    assert subprocess.run(scan, input=b"nothing", capture_output=True).returncode == 1


def test_signals_that_python_ignores_reach_the_tool(tmp_path):
    # Standing in for the tool, grep prints the signals that it ignores.
    (tmp_path / "kiln_compute").mkdir()
    (tmp_path / "kiln_compute" / "kiln-info").symlink_to("/bin/grep")
    launcher = Path(kiln.__file__).parents[1] / "_kiln_commands.py"
    (tmp_path / launcher.name).write_bytes(launcher.read_bytes())
    line = subprocess.check_output(
        command("kiln-info", "SigIgn", "/proc/self/status"), cwd=tmp_path
    )
    ignored = int(line.split()[1], 16)
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        assert not ignored >> (number - 1) & 1
