"""The hardware and the versions, and a worker's share of the machine."""

import os
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

PACKAGES = ("dl4py", "torch", "pytorch-lightning", "scikit-learn", "keras", "jax", "pandas")
SCRIPTS = Path(__file__).parents[1]


def proc_field(file: str, name: str) -> str:
    """The value of the first `name: value` line of a file under /proc, or nothing."""
    lines = (line.partition(":") for line in Path("/proc", file).read_text().splitlines())
    return next((value.strip() for key, _, value in lines if key.strip() == name), "")


@cache
def cpu_flags() -> set[str]:
    return set((proc_field("cpuinfo", "flags") or proc_field("cpuinfo", "Features")).split())


def has_bf16() -> bool:
    return bool(cpu_flags() & {"avx512_bf16", "amx_bf16", "bf16"})


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def keep_to(threads: int) -> None:
    """Every process started from now on gets the same cores. XLA and the JVM count those."""
    os.sched_setaffinity(0, cores()[:threads])


def offer_gpu(is_offered: bool) -> None:
    """Each contender takes a GPU if it sees one. JAX would round to TF32, and take all memory."""
    if is_offered:
        os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    else:
        os.environ.update(CUDA_VISIBLE_DEVICES="", JAX_PLATFORMS="cpu")


def gpu_name() -> str | None:
    import torch

    return torch.cuda.get_device_name() if torch.cuda.is_available() else None


def environment() -> dict[str, str]:
    pools = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    paths = [str(SCRIPTS), *filter(None, [os.environ.get("PYTHONPATH")])]
    settings = {
        "PYTHONPATH": os.pathsep.join(paths),
        "TERM": "xterm-256color",
        "KERAS_BACKEND": "jax",
    }
    return os.environ | dict.fromkeys(pools, str(len(cores()))) | settings


def describe() -> dict[str, str]:
    name, family, model = (
        proc_field("cpuinfo", key) for key in ("model name", "cpu family", "model")
    )
    vectors = ", ".join(sorted(cpu_flags() & {"avx2", "avx512f", "asimd"}))
    bf16 = "bf16" if has_bf16() else "no bf16"
    versions = [f"Python {platform.python_version()}"]
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    return {
        "CPU": f"{name} (family {family}, model {model}; {vectors}; {bf16} instructions)",
        "GPU": gpu_name() or "none",
        "Threads": str(len(cores())),
        "Versions": ", ".join(versions),
    }
