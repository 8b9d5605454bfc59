"""Networks whose options are drawn at random, to try the combinations that no table lists.

Options that run into a fault of DL4J, or that it computes with rounded constants, are not drawn.
"""

import numpy as np

from tests.reference import archive, jobs
from tests.reference.random_networks.dense import DenseDice
from tests.reference.random_networks.graphs import GraphDice
from tests.reference.random_networks.recurrent import RecurrentDice
from tests.reference.random_networks.spatial import SpatialDice
from tests.reference.recordings import RELEASES, path_of

DICE = {
    "dense": DenseDice,
    "convolutions": SpatialDice,
    "recurrent": RecurrentDice,
    "graphs": GraphDice,
}


def record_random(table, count, seed, folder):
    """Record `count` networks, half on each release, and list those that DL4J refused.

    Those give way to spares, as does one on which DL4J's own numbers stop being finite.
    """
    failures = []
    for release in RELEASES:
        old = release == "0.9.1"
        wanted = (count + old) // 2
        names = [f"random/{table}/{seed}_{i}" for i in range(wanted + 2 + wanted // 2)]
        cases = [DICE[table](f"{release}/{name}", old).case(name) for name in names]
        groups, refused = jobs.run(release, [jobs.training("cases", each, old) for each in cases])
        finite = [pair for pair in groups.get("cases", {}).items() if _is_finite(pair[1])]
        archive.write(path_of(release, table, folder), {"cases": dict(finite[:wanted])})
        failures += refused
    return failures


def _is_finite(case):
    return all(
        np.isfinite(step[part]).all() for step in case.steps for part in ("params", "scores")
    )
