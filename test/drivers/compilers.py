"""GPUs' compilers. A hinted GPU shape must keep its state in registers, and fit the planner."""

import math
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rows import Failed, Launcher, Program, Row
from runtimes import in_debian_13, private


@dataclass(frozen=True)
class Chip:
    name: str
    simds: int  # In a compute unit.
    registers: int  # Of 32 bits, in a SIMD.

    def require_fit(self, program: Program, registers: int, wave: int) -> None:
        """Fails if a compute unit cannot hold the work-items that the planner counts on."""
        waves = math.ceil(program.items / (self.simds * wave))
        if waves * wave * registers > self.registers:
            raise Failed(f"{registers} registers, where the planner's {program.items} work-items "
                         f"a compute unit leave {self.registers // (waves * wave)}")


def gcn(name: str) -> Chip:
    return Chip(name, 4, 16384)


def rdna(name: str, registers: int = 32768) -> Chip:
    return Chip(name, 2, registers)


def must_be_lean(program: Program) -> bool:
    return program.is_for_gpus and not program.plain


def numbers(pattern: str, text: str) -> list[int]:
    """Fails if there are none, since a check that reads nothing would always pass."""
    found = [int(number) for number in re.findall(pattern, text)]
    if not found:
        raise Failed(f"the compiler's output has nothing like {pattern}")
    return found


def require_none(what: str, pattern: str, text: str) -> None:
    if any(numbers(pattern, text)):
        raise Failed(f"{what}: {numbers(pattern, text)}")


def packaged(pattern: str, name: str) -> Path:
    """The file of this name in whichever installed package matches."""
    listing = subprocess.run(["dpkg-query", "-W", "-f", "${db-fsys:Files}", pattern],
                             capture_output=True, text=True).stdout
    found = [line.strip() for line in listing.splitlines() if line.endswith("/" + name)]
    if not found:
        raise Failed(f"no package like {pattern} has {name}")
    return Path(found[0])


def clang(program: Program, *options: str | Path) -> None:
    compiler = shutil.which("clang-15") or "clang-19"
    Launcher().run(compiler, "-x", "cl", "-O3", "-S", *program.options.split(), *options,
                   program.file)


class LlvmAmd(Row):
    """LLVM's back end, which ROCm uses."""

    def __init__(self, build: Path, chip: Chip) -> None:
        super().__init__(f"LLVM for AMD {chip.name}", "compiled", build, Launcher(), "AMD")
        self.chip = chip

    def takes(self, program: Program) -> bool:
        return program.is_for_gpus or not program.plain

    def check(self, program: Program) -> None:
        libraries = packaged("rocm-device-libs*", "ocml.bc").parent
        output = Path(program.file).with_suffix(".s")
        clang(program, "-target", "amdgcn-amd-amdhsa", f"-mcpu={self.chip.name}",
              f"--rocm-device-lib-path={libraries}", "-o", output)
        if must_be_lean(program):
            assembly = output.read_text()
            require_none("bytes of scratch", r"; ScratchSize: (\d+)", assembly)
            wave = numbers(r"\.wavefront_size: +(\d+)", assembly)[0]
            self.chip.require_fit(program, max(numbers(r"; NumVgprs: (\d+)", assembly)), wave)


def require_lean_on_nvidia(program: Program, chip: Chip, report: str) -> None:
    require_none("bytes of stack", r"(\d+) bytes stack frame", report)
    require_none("bytes spilled", r"(\d+) bytes spill stores", report)
    if program.family == "post":
        # The planner's count of work-items is about ROMix.
        used = numbers(r"(?s)entry function '(?:fill|lookup)_.*?Used (\d+) registers", report)
        chip.require_fit(program, max(used), 32)


class Ptxas(Row):
    """NVIDIA's own assembler, behind LLVM's front end."""

    def __init__(self, build: Path, ptxas: Path, name: str) -> None:
        super().__init__(f"ptxas for NVIDIA {name}", "compiled", build, Launcher(), "NVIDIA")
        self.ptxas = ptxas
        self.chip = Chip(name, 4, 16384)

    def takes(self, program: Program) -> bool:
        return program.is_for_gpus or not program.plain

    def check(self, program: Program) -> None:
        ptx = Path(program.file).with_suffix(".ptx")
        clang(program, "-target", "nvptx64-nvidia-nvcl", "-march=sm_75", "-o", ptx,
              "-Xclang", "-target-feature", "-Xclang", "+ptx63",
              "-Xclang", "-mlink-builtin-bitcode",
              "-Xclang", packaged("libclc-*", "nvptx64--nvidiacl.bc"))
        report = self.launcher.run(
            self.ptxas, "-v", f"-arch={self.chip.name}", ptx, "-o", ptx.with_suffix(".cubin"))
        if must_be_lean(program):
            require_lean_on_nvidia(program, self.chip, report)
            if program.shape == "quad" and "shfl" not in ptx.read_text():
                raise Failed("quad does not shuffle")


class Nvcc(Row):
    """The CUDA back end, whose label kernels mirror `lane` and `quad`."""

    def __init__(self, build: Path, nvcc: Path, name: str) -> None:
        super().__init__(f"nvcc for {name} (CUDA)", "compiled", build, Launcher(), "NVIDIA")
        self.nvcc = nvcc
        self.chip = Chip(name, 4, 16384)

    def takes(self, program: Program) -> bool:
        return must_be_lean(program)

    def check(self, program: Program) -> None:
        root = Path(__file__).resolve().parents[2]
        is_post = program.family == "post"
        source = root / "cuda/scrypt.cu" if is_post else self.build / f"cuda/{program.family}.cu"
        report = self.launcher.run(
            self.nvcc, "-cubin", f"-arch={self.chip.name}", "-Xptxas", "-v", "--fmad=false",
            "-I", self.build / "cl", "-I", root, source,
            "-o", Path(program.file).with_suffix(".cubin"))
        require_lean_on_nvidia(program, self.chip, report)


class Ocloc(Row):
    """Intel's own compiler. Its registers are fixed for each thread, so only spills matter."""

    def __init__(self, store: Path, build: Path, chip: str) -> None:
        libraries = store / "ocloc/usr/lib/x86_64-linux-gnu"
        launcher = Launcher({"LD_LIBRARY_PATH": f"{libraries}:{libraries}/intel-opencl"})
        super().__init__(f"ocloc for Intel {chip}", "compiled", build, launcher, "Intel")
        self.ocloc = store / "ocloc/usr/bin/ocloc"
        self.chip = chip

    def takes(self, program: Program) -> bool:
        return program.is_for_gpus

    def check(self, program: Program) -> None:
        folder = Path(program.file).with_suffix("")
        # Spills are warnings, which -w would hide.
        log = self.launcher.run(
            self.ocloc, "compile", "-file", program.file, "-device", self.chip, "--format", "zebin",
            "-options", program.options.replace(" -w", ""), "-out_dir", folder)
        if not must_be_lean(program):
            return
        if "spilled" in log:
            raise Failed(log)
        notes = next(folder.glob("*.bin")).read_bytes().decode("latin-1")
        numbers(r"simd_size: +(\d+)", notes)
        if re.search(r"usage: +(private_space|spill_fill_space|single_space)", notes):
            raise Failed("a kernel uses scratch memory")


class MesaAmd(Row):
    """Mesa's own compiler for AMD, on a pretended card that runs nothing."""

    def __init__(self, store: Path, build: Path, chip: Chip) -> None:
        root = in_debian_13(store, build)
        launcher = private(store, chip.name, store / "debian-13/rusticl", root)
        super().__init__(f"Mesa 26 for AMD {chip.name}", "compiled", build, launcher.adding(
            LD_PRELOAD="libamdgpu_noop_drm_shim.so", RUSTICL_ENABLE="radeonsi",
            AMDGPU_GPU_ID=chip.name, MESA_SHADER_CACHE_DISABLE="true"), "first")
        self.chip = chip

    def takes(self, program: Program) -> bool:
        return program.is_for_gpus

    def check(self, program: Program) -> None:
        log = self.launcher.adding(AMD_DEBUG="cs,asm,stats").run(
            self.build / "test/drivers/driver-programs", "build", program.file, program.options)
        if not must_be_lean(program):
            return
        require_none("bytes of scratch", r"(\d+) bytes of scratch", log)
        require_none("spilled registers", r"Spilled VGPRs: (\d+)", log)
        if program.family != "post":
            return
        # Shaders are not named here, but of the labels' only ROMix has local memory.
        registers = numbers(r"Shader Stats: .* VGPRS: (\d+) .* LDS: [1-9]", log)
        wave = numbers(r"Shader Stats: .* LDS: [1-9].*CS, W(\d+)", log)
        self.chip.require_fit(program, max(registers), max(wave))
        if program.shape == "quad" and ("s_endpgm" not in log or log.count("s_barrier") > 10):
            raise Failed("quad does not trade its rows by shuffles")


class PlainText(Row):
    """Reads the plain forms as a compiler would on a machine that offers every hint."""

    def __init__(self, build: Path) -> None:
        super().__init__("Plain forms have no hints", "read", build, Launcher(), "Intel")

    def check(self, program: Program) -> None:
        offers = ["__AVX2__", "__AVX512F__", "__SSE__", "NATIVE_VECTORS"]
        if program.is_for_gpus:
            offers = ["__NV_CL_C_VERSION", "__AMDGCN__", "__opencl_c_subgroups"]
        output = Path(program.file).with_suffix(".i")
        clang(program, "-E", "-P", "-cl-no-stdinc", *(f"-D{name}" for name in offers), "-o", output)
        forbidden = r"__asm"  # It crashes pocl 6.0, so no CPU shape has it in either form.
        if program.plain:
            forbidden += (r"|__builtin|__atomic|__arithmetic|sub_group"
                          r"|#pragma (?!OPENCL FP_CONTRACT)"
                          r"|__attribute__\(\((?!reqd_work_group_size)")
        if (program.plain or not program.is_for_gpus) and (
                found := re.search(f"({forbidden}).*", output.read_text())):
            raise Failed(f"it has {found[0]}")


def llvm_compilers(build: Path, thorough: bool) -> list[Row]:
    chips = [rdna("gfx1030")] + ([gcn("gfx906"), Chip("gfx90a", 4, 32768)] if thorough else [])
    return [PlainText(build), *(LlvmAmd(build, chip) for chip in chips)]


def nvidia_compilers(build: Path, nvcc: Path, thorough: bool) -> list[Row]:
    chips = ["sm_75", "sm_86", "sm_90"] if thorough else ["sm_86"]
    offered = Launcher().run(nvcc, "--list-gpu-code").split()
    others = ["sm_80", "sm_89", "sm_100", "sm_120"] if thorough else []
    built = sorted(chips + [chip for chip in others if chip in offered], key=lambda c: int(c[3:]))
    return [*(Ptxas(build, nvcc.with_name("ptxas"), chip) for chip in chips),
            *(Nvcc(build, nvcc, chip) for chip in built)]


def intel_compilers(store: Path, build: Path) -> list[Row]:
    return [Ocloc(store, build, chip) for chip in ("skl", "tgllp", "dg2")]


def mesa_compilers(store: Path, build: Path) -> list[Row]:
    chips = [gcn("vega20"), rdna("navi21"), rdna("navi31", 49152), rdna("gfx1201", 49152)]
    return [MesaAmd(store, build, chip) for chip in chips]
