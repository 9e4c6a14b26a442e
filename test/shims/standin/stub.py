#!/usr/bin/env python3
"""stub.py NAME SHAPE.cl: prints the C++ that gives the stand-in the kernels of cuda/NAME.cu."""

import re
import sys
from pathlib import Path


def kernels_in(file: Path) -> set[str]:
    source = file.read_text()
    kernels = set(re.findall(r"^\w*KERNEL (\w+)\(", source, re.MULTILINE))
    for name in re.findall(r'^#include "(.+)"', source, re.MULTILINE):
        # What is missing is made by the build, and has no kernels.
        if (file.parent / name).exists():
            kernels |= kernels_in(file.parent / name)
    return kernels


entries = ", ".join(f"HOST_KERNEL({name})" for name in sorted(kernels_in(Path(sys.argv[2]))))
print(f"""#include "shims/standin/cuda_kernels.hpp"
#include "shims/standin/cuda_threads.hpp"

#define __shared__ static  // Blocks run one after another.
#include "cuda/{sys.argv[1]}.cu"

using namespace kiln::dialect;
static const KernelsOfImage kKernels({{{entries}}});""")
