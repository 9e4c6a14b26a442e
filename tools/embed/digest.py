#!/usr/bin/env python3
"""digest.py OUTPUT DEPFILE FILES: a digest of the folders that hold FILES, as a string in C++."""

import hashlib
import sys
from pathlib import Path

output, depfile, *files = map(Path, sys.argv[1:])
sources = sorted({source for file in files for source in file.parent.glob("*.?pp")})
digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
output.write_text(f'"{digest.hexdigest()}"\n')
names = (path.as_posix().replace(" ", "\\ ") for path in sources)
depfile.write_text(f"{output.as_posix()}: {' '.join(names)}\n")
