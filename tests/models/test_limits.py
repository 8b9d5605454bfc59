"""Hostile and huge files, each opened in a process whose memory is capped."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import dl4py
from dl4py.formats.dl4j_json import write_dl4j_config
from tests.models.zips import header, row, zipped
from tests.shared import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

CAPPED = """
import resource, sys
import dl4py.models.opening

pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + int(sys.argv[1]), -1))
for path in sys.argv[2:]:
    try:
        print(dl4py.models.opening.open_network(path).config.parameter_count)
    except dl4py.ConfigError as error:
        print(repr(str(error)))
"""


def opened_within(megabytes, *paths):
    command = [sys.executable, "-c", CAPPED, str(megabytes * 10**6), *map(str, paths)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def square(size):
    layer = {"type": "Dense", "nIn": size, "nOut": size, "hasBias": False}
    return write_dl4j_config(dl4py.read_config({"layers": [layer]}))


def test_a_model_loads_in_three_times_its_size(tmp_path):
    weights = row(np.random.default_rng(0).random(5000**2, np.float32))
    entries = {"configuration.json": square(5000), "coefficients.bin": weights}
    path = zipped(tmp_path / "large.zip", entries, zipfile.ZIP_STORED)
    assert opened_within(300, path) == ["25000000"]


def test_hostile_files_are_refused(tmp_path):
    def text(name, content):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    def model(name, size, coefficients):
        entries = {"configuration.json": square(size), "coefficients.bin": coefficients}
        return zipped(tmp_path / name, entries)

    def aliases(first, template, count):
        lines = (f"a{i + 1}: &a{i + 1} " + template.replace("*", f"*a{i}") for i in range(count))
        return "\n".join([f"a0: &a0 {first}", *lines])

    absurd = square(2)
    absurd["confs"][0]["layer"]["nout"] = 10**12
    expected = {
        model("claims.zip", 30_000, row([1])): "holds 1 parameters",
        model("lies.zip", 30_000, header(30_000**2)): "cut short",
        model("zeros.zip", 8000, header(8000**2) + bytes(4 * 8000**2)): "expands to 244 MB",
        text("absurd.json", json.dumps(absurd)): "check nIn and nOut",
        text(
            "absurd.yaml", "layers: [{type: Dense, nIn: 9, nOut: 99999999999}]"
        ): "check nIn and nOut",
        text("laughs.yaml", aliases("[x]", "[*, *, *, *]", 40)): "expands to more than",
        text("ladder.yaml", aliases("[x]", "[" * 40 + "*" + "]" * 40, 100)): "nests deeper",
        text("deep.yaml", "[" * 100_000): "nests deeper",
        text("deep.json", '{"a":' * 100_000): "nests deeper",
        text("wide.yaml", "- 1\n" * 2_000_000): "more than 1,000,000 values",
    }
    for message, wanted in zip(opened_within(200, *expected), expected.values(), strict=True):
        assert wanted in message
