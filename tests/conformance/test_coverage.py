"""No option goes unchecked without a reason, and the docs say what the tests do."""

import re

from dl4py.config.layers import Vertex
from dl4py.config.preprocessing import Normalizer
from dl4py.config.spec import Kind
from tests.conformance import compatibility
from tests.conformance.excuses import ELSEWHERE, LIMITS, REMARKS, UNCHECKED
from tests.conformance.options import FAMILIES, all_options, key_of, unaccounted
from tests.reference import recordings
from tests.shared import ROOT


def test_every_option_has_a_case_or_a_reason():
    assert unaccounted() == []


def test_every_family_of_the_schema_is_walked():
    families = {
        each for each in Kind.__subclasses__() if each.__module__.startswith("dl4py.config")
    }
    assert families == {*FAMILIES.values(), Normalizer} - {Vertex}
    recorded = {record.name for record in recordings.records("normalizers")}
    assert set(Normalizer.members) <= recorded


def test_every_reason_names_an_option():
    keys = set(map(key_of, all_options()))
    assert {*UNCHECKED, *ELSEWHERE, *REMARKS} - keys == set()


def test_the_compatibility_page_is_current():
    is_current = compatibility.PAGE.read_text(encoding="utf-8") == compatibility.render()
    assert is_current, "run python -m tests.conformance.compatibility"


def test_the_page_of_differences_lists_every_fault_that_a_case_names():
    page = (ROOT / "docs" / "differences.md").read_text(encoding="utf-8")
    assert set(LIMITS) - set(re.findall(r"`(\w+)`", page)) == set()
