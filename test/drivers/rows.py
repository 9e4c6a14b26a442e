"""What the rows of the table of drivers have in common."""

import json
import os
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path


class Failed(Exception):
    """A cell of the table fails, for this reason."""


@dataclass(frozen=True)
class Program:
    """One shape of one family in one form, as driver-programs lists it."""

    family: str
    shape: str
    plain: bool
    file: str
    options: str
    items: int

    @property
    def variant(self) -> str:
        return self.shape + ("-plain" if self.plain else "")

    @property
    def is_for_gpus(self) -> bool:
        return self.shape in ("lane", "quad", "gpu")


@dataclass(frozen=True)
class Launcher:
    """Runs commands where a driver or a compiler is visible."""

    variables: dict[str, str] = field(default_factory=dict)
    prefix: tuple[str, ...] = ()

    def adding(self, **variables: str) -> "Launcher":
        return Launcher(self.variables | variables, self.prefix)

    def run(self, *command: str | Path) -> str:
        """Returns both streams. A command that fails or hangs fails the cell."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("KILN_", "POCL_"))}
        # The variables follow the prefix, so that a preloaded library reaches the command alone.
        settings = [f"{name}={value}" for name, value in self.variables.items()]
        try:
            result = subprocess.run(
                [*self.prefix, "env", *settings, *command], env=inherited, timeout=1800,
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        except subprocess.TimeoutExpired as error:
            raise Failed(str(error)) from error
        if result.returncode != 0:
            raise Failed(f"exit status {result.returncode}\n{result.stdout[-4000:]}")
        return result.stdout


class Row(ABC):
    """A driver that runs Kiln's programs, or a compiler that builds them."""

    def __init__(self, name: str, verb: str, build: Path, launcher: Launcher, device: str) -> None:
        self.name = name
        self.verb = verb  # What a cell says when it passes.
        self.build = build
        self.launcher = launcher
        self.device = device

    def programs(self, folder: Path) -> list[Program]:
        output = self.launcher.run(
            self.build / "test/drivers/driver-programs", "list", self.device, folder)
        listing = next(line for line in output.splitlines() if line.startswith("[{"))
        return [Program(**fields) for fields in json.loads(listing)]

    def takes(self, program: Program) -> bool:
        return True

    @abstractmethod
    def check(self, program: Program) -> None:
        """Raises Failed."""
