"""Choosing one of a program's networks, its release and the values that it needs."""

from collections.abc import Mapping
from typing import NamedTuple

from dl4py.config.mistakes import MOST_LISTED
from dl4py.errors import ConfigError, MissingValues, suggest
from dl4py.formats.builder.differences import describe_differences
from dl4py.formats.builder.interpreter import find_networks
from dl4py.formats.builder.limits import Budget
from dl4py.formats.builder.overriding import override_sizes
from dl4py.formats.builder.releases import Inference, infer_release, release_named
from dl4py.formats.builder.syntax import Node
from dl4py.formats.builder.translation import Translation
from dl4py.formats.builder.values import Builder, Made, Need
from dl4py.formats.builder.vocabulary import ADDS_LAYERS


class _Candidate(NamedTuple):
    network: Made
    inference: Inference
    translation: Translation

    @property
    def content(self) -> str:
        found = self.translation
        return repr((found.line, found.block, found.needs, found.mistakes))


class Program:
    def __init__(self, tree: Node, source: str, number: int | None, dl4j: str | None) -> None:
        self._tree, self._source, self._number = tree, source, number
        self._release = None if dl4j is None else release_named(dl4j)

    def translate(self, values: Mapping[str, object]) -> Translation:
        """The chosen network's block, with nothing in it unknown."""
        given = {str(name).removesuffix("()"): value for name, value in values.items()}
        budget = Budget()
        chosen = self._choose(self._candidates(given, budget))
        translation = chosen.translation
        self._report(sorted(translation.mistakes))
        self._check_used(given, chosen)
        self._ask_for(translation.needs)
        if translation.overrides_sizes:
            override_sizes(translation)
        if self._release is None:
            translation.notes.insert(0, self._explain_release(chosen))
        return translation

    def _candidates(self, given: Mapping[str, object], budget: Budget) -> list[_Candidate]:
        networks = find_networks(self._tree, given, budget)
        started = [one for one in networks if not (isinstance(one, Builder) and one.is_used)]
        # A builder that has only settings counts if there is nothing else to report.
        listed = [one for one in started if one.doubt or getattr(one, "settings", True)]
        # So do the layers that a function, which nothing calls, adds to its parameter.
        whole = [one for one in listed if not (one.steps and one.steps[0].name in ADDS_LAYERS)]
        distinct = {}
        for network in whole or listed or started:
            inference = infer_release(network, budget)
            translation = Translation(network, self._release or inference.fitting[-1], budget)
            candidate = _Candidate(network, inference, translation)
            distinct[candidate.content] = candidate
        return list(distinct.values())

    def _choose(self, candidates: list[_Candidate]) -> _Candidate:
        if not candidates:
            raise ConfigError(
                f"{self._source} builds no network; it should have a statement with "
                "`new NeuralNetConfiguration.Builder()`, outside any comment"
            )
        number = 1 if self._number is None and len(candidates) == 1 else self._number
        if number and 1 <= number <= len(candidates):
            return candidates[number - 1]
        lines = [f"{n}: {_outline(one.translation)}" for n, one in enumerate(candidates, 1)]
        count = "1 network" if len(lines) == 1 else f"{len(lines)} networks"
        absent = "" if number is None else f", so none is number {number}"
        raise ConfigError(
            f"{self._source} builds {count}{absent}; choose one with --network N:{_listing(lines)}"
        )

    def _report(self, mistakes: list[tuple[int, str]]) -> None:
        lines = [f"line {line}: {text}" for line, text in mistakes]
        if len(lines) == 1:
            raise ConfigError(f"{self._source}, {lines[0]}")
        if lines:
            raise ConfigError(f"{self._source} has {len(lines)} mistakes:{_listing(lines)}")

    def _check_used(self, given: Mapping[str, object], chosen: _Candidate) -> None:
        """A value is used if the network is asked for it, or is another without it."""
        if not given:
            return
        budget = Budget()
        asked = [
            need.name for one in self._at(chosen, {}, budget) for need in one.translation.needs
        ]
        for name in given:
            if name in asked:
                continue
            others = {other: value for other, value in given.items() if other != name}
            if any(one.content == chosen.content for one in self._at(chosen, others, budget)):
                remedy = suggest(name, dict.fromkeys(asked)) if asked else "leave it out"
                raise ConfigError(f"{self._source}: the network needs no value {name}; {remedy}")

    def _at(
        self, chosen: _Candidate, given: Mapping[str, object], budget: Budget
    ) -> list[_Candidate]:
        """What becomes of the chosen network with other values."""
        candidates = self._candidates(given, budget)
        return [one for one in candidates if one.network.line == chosen.network.line]

    def _ask_for(self, needs: list[Need]) -> None:
        by_name = {need.name: need for need in reversed(needs)}
        names = list(dict.fromkeys(need.name for need in needs))
        # Once `sizes` is given, `sizes.size` is known.
        names = [name for name in names if name.rpartition(".")[0] not in by_name]
        if not names:
            return
        lines = [
            f"--value {name}=...  (line {need.line}{need.remark and ': '}{need.remark})"
            for name in names
            for need in [by_name[name]]
        ]
        listing = "".join(f"\n  {line}" for line in lines)
        raise MissingValues(
            f"{self._source} does not say what these values are; give them:{listing}", names
        )

    def _explain_release(self, chosen: _Candidate) -> str:
        *others, release = chosen.inference.fitting
        rules = (
            "DL4J 0.9's rules with 0.5's defaults"
            if release == "0.5"
            else f"DL4J {release}'s rules"
        )
        text = f"{self._source}: read by {rules}, {chosen.inference.reason}."
        for other in reversed(others):
            alternative = Translation(chosen.network, other, Budget())
            if differences := describe_differences(chosen.translation.block, alternative.block):
                text += f" {other} fits too, and differs in {differences} (--dl4j {other})."
        return text


def _outline(translation: Translation) -> str:
    layers = translation.block.get("layers", [])
    names = [f"{one.get('type', '?')} {one.get('nOut') or ''}".strip() for one in layers[:12]]
    more = ["..."] if len(layers) > len(names) else []
    state = ["(cannot be read)"] if translation.mistakes else []
    return " ".join([f"line {translation.line},", ", ".join(names + more), *state])


def _listing(lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return "".join(f"\n  {line}" for line in lines[:MOST_LISTED] + more)
