"""Builds the Java harness with Maven and hands it jobs."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.reference.recordings import Record

JAVA = Path(__file__).with_name("java")


class HarnessError(RuntimeError):
    """Maven, Java or DL4J failed."""


def available():
    """Whether Maven and Java are installed, for tests that skip without them."""
    return bool(shutil.which("mvn") and shutil.which(_java()))


def submit(release, jobs, dtype="float64", quick_start=True):
    """Run jobs in one JVM, on one thread, and return a result for each, or its `error`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "jobs.json").write_text(as_json(jobs))
        command = [_java(), "-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"]
        # On tiny networks the optimizing compiler costs more time than it saves.
        command += ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] if quick_start else []
        command += ["-cp", _classpath(release, Path(folder)), "Harness", folder, dtype]
        _call(command, folder, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        return json.loads(Path(folder, "results.json").read_bytes(), object_hook=_decode)


def succeed(release, jobs, **options):
    """As `submit`, but any job's failure raises."""
    results = submit(release, jobs, **options)
    if failures := [result.error for result in results if "error" in result]:
        raise HarnessError("\n".join([f"DL4J {release} failed:", *failures]))
    return results


def as_json(jobs):
    return json.dumps(jobs, default=_encode)


def _java():
    home = os.environ.get("JAVA_HOME")
    return str(Path(home, "bin", "java")) if home else "java"


@contextmanager
def lock(name):
    """Keeps other runs of the harness that ask for the same name waiting."""
    import fcntl  # Absent on Windows, where the recordings can still be replayed

    (JAVA / "target").mkdir(exist_ok=True)
    with (JAVA / "target" / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _classpath(release, folder):
    """Compiles if need be, and copies the classes, which a later run may compile again."""
    target = JAVA / "target" / release
    listing = target / "classpath.txt"
    with lock(release):
        sources = [JAVA / "pom.xml", *JAVA.glob("src/**/*.java")]
        changed = max(each.stat().st_mtime for each in sources)
        if not listing.exists() or changed > listing.stat().st_mtime:
            _call(["mvn", "--batch-mode", "--quiet", "-P", release, "compile"], JAVA)
            listing.touch()
        shutil.copytree(target / "classes", folder / "harness")
        return os.pathsep.join([str(folder / "harness"), listing.read_text()])


def _call(command, folder, **environment):
    try:
        done = subprocess.run(
            command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
        )
    except FileNotFoundError:
        raise HarnessError(f"{command[0]} is missing: install a JDK and Maven") from None
    if done.returncode:
        raise HarnessError(f"{command[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-1000:]}")


def _encode(value):
    if isinstance(value, bytes):
        return {"$bytes": base64.b64encode(value).decode()}
    array = np.asarray(value, ">f8")
    return {"shape": array.shape, "$doubles": base64.b64encode(array.tobytes()).decode()}


def _decode(node):
    if "$doubles" in node:
        array = np.frombuffer(base64.b64decode(node["$doubles"]), ">f8").astype(float)
        return array.reshape(node["shape"]) if node["shape"] else array.item()
    return base64.b64decode(node["$bytes"]) if "$bytes" in node else Record(node)
