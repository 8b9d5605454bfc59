"""Keeps the default run short, where thousands of cases test much the same."""

import pytest


def one_in(count, cases):
    """Every recorded case as a parameter. All but one in `count` are marked slow."""
    return [
        pytest.param(case, id=case.id, marks=pytest.mark.slow if number % count else ())
        for number, case in enumerate(cases)
    ]
