"""Where dl4py is not held to a recording, and why. Each table of cases has a file here, with:

LIMITS     {fault of DL4J: {thing recorded: the distance allowed in a case that names the fault}}
UNCHECKED  {option: (where it exists, why no recording checks it)}
ELSEWHERE  {option: (where it exists, a note)}, if not just in the releases it is checked against
REMARKS    {option: a note}

docs/differences.md explains each fault. An option is `section/name` or `section/name.setting`,
as in docs/compatibility.md; the first stands for the name's settings too.
"""

from importlib import import_module

from tests.reference.recordings import TABLES


def _gathered(name):
    tables = [getattr(import_module(f"{__name__}.{table}"), name) for table in TABLES]
    gathered = {key: value for table in tables for key, value in table.items()}
    assert len(gathered) == sum(map(len, tables)), f"two tables have the same key in {name}"
    return gathered


LIMITS = _gathered("LIMITS")
UNCHECKED = _gathered("UNCHECKED")
ELSEWHERE = _gathered("ELSEWHERE")
REMARKS = _gathered("REMARKS")


def limit(case, thing, tolerance):
    return max([tolerance, *(LIMITS[fault].get(thing, 0) for fault in case.differs)])


def look_up(table, option):
    section, name, setting = option
    return table.get(f"{section}/{name}.{setting}") or table.get(f"{section}/{name}")
