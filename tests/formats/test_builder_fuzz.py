"""Whatever is done to source, reading it gives a config or a ConfigError."""

import random
import re

import pytest

from dl4py.errors import ConfigError
from dl4py.formats.builder import read_builder
from tests.formats.builder_source import JAVA, KOTLIN, SCALA
from tests.formats.test_builder_graphs import SOURCES
from tests.reference import recordings

ODDITIES = [*"(){}[];,.\"'\n\0", "null", "-1", "1e999", "0", "/*", "//", "this", "=>", "It's so."]


def mutated(source, vocabulary, draw):
    tokens = re.findall(r"\w+|\s+|.", source)
    for _ in range(draw.randint(1, 3)):
        at = draw.randrange(len(tokens))
        if draw.random() < 0.6:
            # One word for another mostly keeps the syntax, and so gets past the parser.
            at = next((n for n in range(at, len(tokens)) if tokens[n].isalnum()), at)
            tokens[at] = draw.choice(vocabulary)
        else:
            other = draw.randrange(len(tokens))
            filling = draw.choice([[], [draw.choice(ODDITIES)], tokens[other : other + 12]])
            tokens[at : at + draw.randint(0, 3)] = filling
    return "".join(tokens)


@pytest.mark.parametrize("count", [400, pytest.param(10_000, marks=pytest.mark.slow)])
def test_only_config_errors_come_out(count):
    draw = random.Random(count)
    classes = [JAVA, SCALA, KOTLIN, *SOURCES.values()]
    fragments = [case.source for case in recordings.cases()]
    vocabulary = sorted({*re.findall(r"\w+", " ".join(classes + fragments)), "null", "1e999"})
    refused = 0
    for _ in range(count):
        source = mutated(draw.choice(draw.choice([classes, fragments])), vocabulary, draw)
        try:
            read_builder(source.encode(), "Model")
        except ConfigError:
            refused += 1
    assert 0 < refused < count
