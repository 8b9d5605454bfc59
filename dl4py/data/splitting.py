"""Seeded splits that keep the rows in their order."""

import numpy as np

from dl4py.data.rows import Rows
from dl4py.errors import ConfigError


def hold_out(rows: Rows, share: float, stratified: bool, seed: int) -> tuple[Rows, Rows | None]:
    """The rows that remain, and those held out. If stratified, each class gives the same share."""
    if not share:
        return rows, None
    # The legacy generator's stream is frozen, so a later numpy still holds out the same rows.
    order = np.random.RandomState(seed % 2**32).permutation(len(rows))
    if stratified and rows.y is not None and not rows.label_places:
        classes = rows.y if rows.y.ndim == 1 else rows.y.argmax(1)
        order = order[np.argsort(classes[order], kind="stable")]
    # Evenly spaced picks from rows sorted by class are in proportion to within one row.
    count = round(share * len(rows))
    if rows.places and len(rows) == 1:
        raise ConfigError(
            f"{rows.source} is one sequence, so nothing can be held out; name the column that "
            "tells sequences apart in data.sequence, or set data.test_fraction to 0"
        )
    if not 0 < count < len(rows):
        raise ConfigError(
            f"{rows.source}: a share of {share} cannot be held out of {len(rows)} rows; "
            "add rows, or change data.test_fraction or data.validation_fraction"
        )
    is_held = np.zeros(len(rows), bool)
    is_held[order[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]] = True
    return rows.take(np.flatnonzero(~is_held)), rows.take(np.flatnonzero(is_held))
