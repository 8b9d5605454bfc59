"""What real DL4J computed, read with numpy and the standard library alone.

`cases(release)` gives the training cases and `load(release)` every recording, as
`{group: {name: record}}`. A record is a dict that also answers to attributes.
docs/reference-harness.md lists the groups and their fields.

Each release has a zip for each table of cases. Its `index.json` holds the tree, in which
`{"$array": [start, shape]}` points into `numbers.f64` (little-endian doubles) and
`{"$file": name}` to another entry.
"""

import functools
import json
import math
import zipfile
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).with_name("recordings")
RELEASES = ("0.9.1", "1.0.0")
TABLES = ("dense", "convolutions", "recurrent", "graphs")


class Record(dict):
    """A dict whose keys are attributes too."""

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]


def path_of(release, table, folder=FOLDER):
    return Path(folder) / release / f"{table}.zip"


def read(path):
    """The groups in one zip, or none if it is not there yet. The arrays are read-only."""
    if not path.exists():
        return {}
    with zipfile.ZipFile(path) as archive:
        numbers = np.frombuffer(archive.read("numbers.f64"), "<f8")

        def revive(node):
            if "$array" in node:
                start, shape = node["$array"]
                return numbers[start : start + math.prod(shape)].reshape(shape)
            return archive.read(node["$file"]) if "$file" in node else Record(node)

        return json.loads(archive.read("index.json"), object_hook=revive)


_read_once = functools.cache(read)


@functools.cache
def load(release, folder=FOLDER, table=None):
    """Every group recorded on one release, from one table or from all."""
    groups = {}
    for name in [table] if table else TABLES:
        for group, found in _read_once(path_of(release, name, folder)).items():
            groups.setdefault(group, {}).update(found)
    return groups


def records(group, release=None, folder=FOLDER, table=None):
    """One group's records as a list, from one release or from both."""
    loaded = [load(name, folder, table) for name in ([release] if release else RELEASES)]
    return [record for groups in loaded for record in groups.get(group, {}).values()]


def cases(release=None, folder=FOLDER, table=None):
    """The training cases of one release or of both."""
    return records("cases", release, folder, table)


def cases_beyond_dense():
    """Those of convolutions, recurrent layers and graphs."""
    return [case for table in TABLES if table != "dense" for case in cases(table=table)]


def distance(sample, draws):
    """The Kolmogorov-Smirnov distance of `draws` from a recorded sample, taken at its quantiles.

    For n draws from the same distribution it exceeds 2.5 * sqrt(1/n + 1/sample.count) with a
    probability below 1e-5.
    """
    ordered = np.sort(np.ravel(draws))
    below = np.searchsorted(ordered, sample.points, side="right") / ordered.size
    return float(np.abs(below - sample.cdf).max())


def mnist_params(count):
    """The flat parameters that the MNIST runs start from."""
    # RandomState's stream is frozen across numpy releases; default_rng's is not.
    return np.random.RandomState(0).normal(0, 0.05, count)
