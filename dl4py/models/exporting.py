"""Saying what of a model an export cannot take."""

from dl4py.config.preprocessing import Preprocessing
from dl4py.errors import notice
from dl4py.nn.layers import Layer


def is_custom(layer: Layer) -> bool:
    return not type(layer).__module__.startswith("dl4py.")


def column_steps(saved: Preprocessing | None) -> list[str]:
    """What dl4py does to a table's cells before it scales them."""
    inputs = (saved.inputs or [saved]) if saved else []
    columns = [column for block in inputs for column in block.columns or ()]
    steps = {
        "the encoding of categories": any(column.categories for column in columns),
        "the values for missing cells": any(column.fill is not None for column in columns),
    }
    return [step for step, is_used in steps.items() if is_used]


def report_left_out(saved: Preprocessing | None, target: str) -> None:
    """For a target that keeps the scaling alone."""
    if saved is None:
        return
    blocks = [saved, *(saved.inputs or ()), *(saved.outputs or ())]
    names = {
        "the column names": any(block.feature_names or block.label_names for block in blocks),
        "the class names": any(block.class_names for block in blocks),
        "the pictures' order of colours": any(block.bgr for block in blocks),
    }
    if left_out := [*(what for what, given in names.items() if given), *column_steps(saved)]:
        notice(f"{target} has no place for {', '.join(left_out)}; see net.preprocessing.")
