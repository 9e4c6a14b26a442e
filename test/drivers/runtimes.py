"""The OpenCL drivers that run on a processor."""

import filecmp
import platform
import re
import tempfile
from pathlib import Path

from rows import Failed, Launcher, Program, Row


class Runtime(Row):
    """Runs the known answers. They fail if Kiln falls back to another program."""

    def __init__(self, name: str, build: Path, launcher: Launcher, as_gpu: bool = False) -> None:
        super().__init__(name, "ran", build, launcher, "first")
        self.as_gpu = as_gpu

    def takes(self, program: Program) -> bool:
        return program.is_for_gpus or not self.as_gpu

    def check(self, program: Program) -> None:
        # A GPU shape on a processor would spend most of its time checking idle lanes.
        limit = {"KILN_TEST_SCRATCH_MIB": "32"} if program.is_for_gpus else {}
        subject = program.family.partition("_")[0]
        self.launcher.adding(**limit).run(
            self.build / f"test/test-{subject}", f"--run_test={program.family}_known_answers",
            "--catch_system_errors=no", "--color_output=no", "--", program.variant)

    def check_init(self, folder: Path) -> str:
        """Compares a job at mainnet's N with the host's, and returns the shape that did it."""
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            log = self.init(Path(scratch, "device"), "0")
            self.init(Path(scratch, "host"), "host")
            files = [path.name for path in Path(scratch, "host").glob("postdata_*")]
            same, _, _ = filecmp.cmpfiles(f"{scratch}/host", f"{scratch}/device", files, False)
        if len(same) != 5:
            raise Failed(f"only {same} equal the host's")
        shapes = re.findall(r"plan: (\S+) at N=8192", log)
        wanted = "lane" if self.as_gpu else r"(rows|words)\d+"
        if len(shapes) != 1 or not re.fullmatch(wanted, shapes[0]) or "kiln: warning" in log:
            raise Failed(f"it did not stay on its first choice of kernel:\n{log}")
        return str(shapes[0])

    def init(self, directory: Path, provider: str) -> str:
        # Kiln's default follows the processor, and not the code that the driver is told to make.
        variant = "rows8" if "AVX2" in self.name and has_avx512() else ""
        return self.launcher.adding(KILN_LOG="info", KILN_VARIANT=variant).run(
            self.build / "tools/kiln-post", "init", "--datadir", directory, "--provider", provider,
            "--id", "11" * 32, "--commitment-atx-id", "22" * 32, "--units", "4",
            "--labels-per-unit", "200", "--max-file-size", "3200")


class Refused(Runtime):
    """Breaks off long loops, so Kiln must not use it."""

    def takes(self, program: Program) -> bool:
        return False

    def check_init(self, folder: Path) -> str:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            try:
                self.init(Path(scratch), "0")
            except Failed as failure:
                if "breaks off a loop" in str(failure):
                    return "refused"
                raise
        raise Failed("it was used")


class ForeignCode(Row):
    """Compiles the CPU shapes for instructions that this processor lacks."""

    def __init__(self, name: str, build: Path, launcher: Launcher, sign: str = "") -> None:
        super().__init__(name, "compiled", build, launcher, "first")
        self.sign = sign  # In the device's name, if the driver shows its choice there.

    def check(self, program: Program) -> None:
        # pocl compiles again for the size of the work-group, which a launch would trigger.
        launcher = self.launcher
        if not program.is_for_gpus:
            launcher = launcher.adding(POCL_BINARY_SPECIALIZE_WG="1-1-1-goffs0-smallgrid")
        output = launcher.run(
            self.build / "test/drivers/driver-programs", "build", program.file, program.options)
        if self.sign not in output:
            raise Failed(f"it did not compile for {self.sign}:\n{output}")


def in_debian_13(store: Path, build: Path) -> tuple[str, ...]:
    script = Path(__file__).with_name("in_root.sh")
    return str(script), str(store / "debian-13/root"), str(build), str(store)


def private(store: Path, name: str, vendors: Path, prefix: tuple[str, ...] = ()) -> Launcher:
    """Sees one driver, with caches of its own."""
    cache = store / "cache" / re.sub(r"\W+", "-", name)
    cache.mkdir(parents=True, exist_ok=True)
    return Launcher({
        "OCL_ICD_VENDORS": str(vendors), "CUDA_VISIBLE_DEVICES": "", "POCL_MAX_PTHREAD_COUNT": "2",
        "KILN_CACHE_DIR": str(cache / "kiln"), "POCL_CACHE_DIR": str(cache / "pocl"),
        "XDG_CACHE_HOME": str(cache)}, prefix)


def has_avx512() -> bool:
    return "avx512f" in Path("/proc/cpuinfo").read_text().split()


def pocl_rows(name: str, store: Path, build: Path, vendors: Path,
              prefix: tuple[str, ...] = (), native_cache: Path | None = None) -> list[Row]:
    """`native_cache` is a cache of pocl's that already has code for this processor."""
    def launcher(code: str) -> Launcher:
        return private(store, f"{name} {code}", vendors, prefix)

    if platform.machine() != "x86_64":
        return [Runtime(name, build, launcher("native"))]
    avx2 = launcher("AVX2").adding(POCL_KERNELLIB_NAME="avx2", POCL_LLVM_CPU_NAME="haswell")
    rows: list[Row] = [Runtime(f"{name}, AVX2", build, avx2)]
    if has_avx512():
        shared = {"POCL_CACHE_DIR": str(native_cache)} if native_cache else {}
        return rows + [Runtime(f"{name}, AVX-512", build, launcher("AVX-512").adding(**shared))]
    shim = build / "test/shims/libavx512-shim.so"
    pretending = launcher("pretend").adding(LD_PRELOAD=str(shim))
    return rows + [ForeignCode(f"{name}, AVX-512", build, pretending, "avx512")]


def intel_rows(store: Path, build: Path) -> list[Row]:
    def launcher(architecture: str) -> Launcher:
        # Its TBB needs a newer libstdc++ than Debian 12 has.
        return private(store, f"Intel {architecture}", store / "intel/etc/OpenCL/vendors").adding(
            LD_PRELOAD=str(store / "intel/lib/libstdc++.so.6"),
            CL_CONFIG_CPU_TARGET_ARCH=architecture)

    kind = Runtime if has_avx512() else ForeignCode
    return [Runtime("Intel's CPU runtime, AVX2", build, launcher("core-avx2")),
            kind("Intel's CPU runtime, AVX-512", build, launcher("skx"))]


def rusticl_row(name: str, build: Path, launcher: Launcher, kind: type[Runtime] = Runtime) -> Row:
    posing = launcher.adding(RUSTICL_ENABLE="llvmpipe", RUSTICL_DEVICE_TYPE="gpu")
    return kind(f"{name} as a GPU", build, posing, as_gpu=True)


def debian_12_runtimes(store: Path, build: Path) -> list[Row]:
    mesa = private(store, "rusticl 22.3", store / "mesa/vendors").adding(
        LD_LIBRARY_PATH=str(store / "mesa/usr/lib/x86_64-linux-gnu"))
    return [*pocl_rows("pocl 3.1", store, build, build / "test/drivers-seen",
                       native_cache=build / "test/cache/pocl"),
            rusticl_row("rusticl 22.3", build, mesa, Refused)]


def other_runtimes(store: Path, build: Path) -> list[Row]:
    root = in_debian_13(store, build)
    mesa = private(store, "rusticl 26", store / "debian-13/rusticl", root)
    return [
        *pocl_rows("pocl 6.0 (Debian 13)", store, build, store / "debian-13/pocl", root),
        *pocl_rows("pocl 6.0 (conda-forge)", store, build, store / "pocl-6.0/etc/OpenCL/vendors"),
        *pocl_rows("pocl 7.1", store, build, store / "pocl-7.1/etc/OpenCL/vendors"),
        *intel_rows(store, build),
        rusticl_row("rusticl 26", build, mesa),
    ]
