"""From the bytes of a source file to the config of one of its networks."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from dl4py.config import Mistakes, NetworkConfig, resolve
from dl4py.errors import ConfigError
from dl4py.formats.builder.limits import LARGEST_SOURCE, SourceError
from dl4py.formats.builder.unapplied import PRETRAINING, Unapplied, find_unapplied

_BUILDER = re.compile(
    r"NeuralNetConfiguration(?:\s*+\.\s*+Builder\b|\.\{[\w ,]{0,99}\bBuilder\b)",
)
# YAML's comments, and the quoted text of JSON or YAML.
_NOT_CODE = re.compile(r'(?:^|(?<=[ \t]))#.*|"(?:\\.|[^"\\\n])*+"?', re.MULTILINE)
# What copying from a web page puts in place of plain spaces and quotes.
_ODD_SPACES = str.maketrans("\xa0\u2002\u2003\u202f\u3000", "     ", "\u200b\ufeff")
_CURLY_ARGUMENT = re.compile(r"\([“”](\w++)[“”]\)")


@dataclass(frozen=True)
class BuilderSource:
    config: NetworkConfig
    unapplied: list[Unapplied]
    """The normalizers, iterators and `fit` calls of the program, which are not part of `config`."""


def is_builder_source(data: bytes) -> bool:
    text = _decode(data)
    return bool(_BUILDER.search(text) and _BUILDER.search(_NOT_CODE.sub("", text)))


def read_builder(
    data: bytes,
    source: str,
    *,
    values: Mapping[str, object] | None = None,
    network: int | None = None,
    dl4j: str | None = None,
) -> BuilderSource:
    """Read the network that Java, Scala or Kotlin source builds, without running it.

    `values` supplies what the source leaves open, `network` picks one of several, counting
    from 1, and `dl4j` names the release, which is otherwise inferred.
    """
    from dl4py.formats.builder.pages import parse_source
    from dl4py.formats.builder.program import Program

    if len(data) > LARGEST_SOURCE:
        raise ConfigError(
            f"{source} is larger than the {LARGEST_SOURCE >> 20} MB that builder source may be; "
            "keep only the part that builds the network"
        )
    text = re.sub(r"\r\n?", "\n", _decode(data)).translate(_ODD_SPACES)
    text = _CURLY_ARGUMENT.sub(r'("\1")', text)
    try:
        tree = parse_source(text)
        translation = Program(tree, source, network, dl4j).translate(values or {})
    except SourceError as error:
        raise ConfigError(f"{source}, {error}") from None
    except RecursionError:
        raise ConfigError(f"{source} nests its calls and blocks too deeply; flatten it") from None
    unapplied = find_unapplied(tree, text)
    if any(call.key == PRETRAINING for call in unapplied):
        # DL4J 1.0 has no flag: a program pretrains by calling `model.pretrain(data)`.
        translation.block["pretrain"] = True
    mistakes = Mistakes(source, translation.name_place)
    for note in translation.notes:
        mistakes.note(note)
    return BuilderSource(resolve(translation.block, mistakes), unapplied)


def _decode(data: bytes) -> str:
    """Comments in other encodings do no harm, so bytes that do not decode are let through."""
    return data.decode(json.detect_encoding(data), errors="replace")
