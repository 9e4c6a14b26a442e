"""Kiln's compute kernels, on any OpenCL device or on the host.

`post` makes proof-of-space labels, and `postdata` directories of them. `scan` tells which regexes
occur in which texts, and `secrets` finds and redacts secrets. `trace` makes SP1's traces, and
`commit` commits to them. `kiln_compute.torch`, which must be imported by name, has an AdamW for
PyTorch. Importing this package loads no driver.
"""

from kiln_compute import _native, commit, errors, post, postdata, scan, secrets, trace
from kiln_compute.context import Context, Provider, providers
from kiln_compute.errors import KilnError, KilnWarning

__version__ = _native.version()

__all__ = [
    "Context",
    "KilnError",
    "KilnWarning",
    "Provider",
    "commit",
    "errors",
    "post",
    "postdata",
    "providers",
    "scan",
    "secrets",
    "trace",
]
