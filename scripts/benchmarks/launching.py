"""The command line that starts each contender. Maven builds those that run in Java."""

import os
import platform
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from benchmarks import machine
from benchmarks.contenders import CONTENDERS
from benchmarks.process import ContenderError
from benchmarks.task import UnsupportedError

JAVA = Path(__file__).with_name("java")
JVM_WARM_UP_SECONDS = 6
JVM_OPTIONS = ("-XX:+UseParallelGC", "-Xmx2g", "-Dorg.bytedeco.javacpp.maxphysicalbytes=5g")


def worker_command(key: str, kind: str, warm_up: float = JVM_WARM_UP_SECONDS) -> list[str]:
    contender = CONTENDERS[key]
    if contender.backend:
        return _java_command(contender.backend, warm_up)
    if missing := [package for package in contender.needs if not find_spec(package)]:
        raise UnsupportedError(f"needs {' and '.join(missing)}; install dl4py[benchmark]")
    return [sys.executable, "-P", "-m", "benchmarks.worker", key, kind]


def _java_command(backend: str, warm_up: float) -> list[str]:
    if not (shutil.which("java") and shutil.which("mvn")):
        raise UnsupportedError("needs a JDK and Maven")
    if "avx2" not in machine.cpu_flags():
        raise UnsupportedError(f"is set up here for x86-64 with AVX2, not {platform.machine()}")
    vectors = "avx512" if "avx512f" in machine.cpu_flags() else "avx2"
    # DL4J's OpenBLAS takes any CPU newer than itself for a very old one.
    core = "SkylakeX" if vectors == "avx512" and backend != "0.9.1" else "Haswell"
    options = [f"-DwarmUp={warm_up}", f"-Dbackend={backend}-{vectors}", *JVM_OPTIONS]
    options += ["-Dorg.bytedeco.openblas.load=mkl_rt"] if backend == "mkl" else []
    classpath = _classpath(backend, vectors)
    return ["env", f"OPENBLAS_CORETYPE={core}", "java", *options, "-cp", classpath, "Worker"]


def _classpath(backend: str, vectors: str) -> str:
    target = JAVA / "target" / f"{backend}-{vectors}"
    listing = target / "classpath.txt"
    changed = max(source.stat().st_mtime for source in [JAVA / "pom.xml", *JAVA.rglob("*.java")])
    if not listing.exists() or listing.stat().st_mtime < changed:
        choices = ["-P", backend, f"-Dvectors={vectors}", f"-Dbuild={target.name}"]
        command = ["mvn", "--batch-mode", "--quiet", *choices, "compile"]
        done = subprocess.run(command, cwd=JAVA, capture_output=True, text=True)
        if done.returncode:
            raise ContenderError(f"Maven failed:\n{done.stdout[-2000:]}")
        listing.touch()
    return os.pathsep.join([str(target / "classes"), listing.read_text()])
