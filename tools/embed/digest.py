#!/usr/bin/env python3
"""Prints a digest of the folders that hold the given files, as a string in C++."""

import hashlib
import sys
from pathlib import Path

digest = hashlib.sha256()
for folder in sorted({Path(file).parent for file in sys.argv[1:]}):
    for source in sorted(folder.glob("*.?pp")):
        digest.update(source.read_bytes())
print(f'"{digest.hexdigest()}"')
