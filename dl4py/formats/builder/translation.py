"""The calls recorded for one network as a network block, with the line of each setting."""

from collections.abc import Iterator
from typing import Any

from dl4py.config.mistakes import dotted
from dl4py.config.spec import Place
from dl4py.config.written import WrittenNetwork
from dl4py.formats.builder import vocabulary
from dl4py.formats.builder.limits import Budget
from dl4py.formats.builder.releases import OLD_DEFAULTS, rules_of
from dl4py.formats.builder.settings import Settings, methods_of
from dl4py.formats.builder.structure import Graph, LayerList, Structure
from dl4py.formats.builder.values import Builder, Made, Step

# Methods that the reader deals with itself, and that are no keys of a network block.
_SETTLED_HERE = {key: key for key in ("stepFunction", "overrideNinUponBuild")}


class Translation(Settings):
    def __init__(self, network: Made, release: str, budget: Budget) -> None:
        super().__init__(rules_of(release), budget)
        self.line = self.lines[()] = network.line
        self.block: dict[str, Any] = {"dl4j": self.rules, "pretrain": False}
        if release == "0.5":
            self.block |= OLD_DEFAULTS
        names = {step.name for step in network.steps}
        self._translate(network, names)
        overrides = self.block.pop("overrideNinUponBuild", None) is not False
        self.overrides_sizes = (overrides and self.rules == "1.0") or "cnnInputSize" in names
        """Whether the input's type replaces the nIn that a layer states."""

    def name_place(self, place: Place) -> str:
        known = next(place[:n] for n in range(len(place), -1, -1) if place[:n] in self.lines)
        return f"line {self.lines[known]}, {dotted(place)}"

    def _translate(self, network: Made, names: set[str]) -> None:
        is_sure = self.is_sure(network)
        doubts = [*self.mistakes]
        methods = {**methods_of(WrittenNetwork), **_SETTLED_HERE}
        structure = (Graph if "graphBuilder" in names else LayerList)(self, is_sure)
        if network.arguments:
            self.refuse(network.line, "this builder copies another; write out the builder calls")
        for step in _spelled_out(network.steps):
            if step.name in vocabulary.IGNORED_ON_NETWORK:
                self.notes.append(f"{step.name} is ignored, as in DL4J.")
            elif not structure.take(step):
                self.set(self.block, (), methods, step)
        self.block |= structure.block()
        self._pass_on_activation()
        self._check_step_function()
        if not is_sure:
            # The other mistakes may lie in calls that are never made.
            self.mistakes = doubts
        elif not (self.mistakes or self.needs):
            self._check_complete(network, names, structure)

    def _pass_on_activation(self) -> None:
        for layer in self.block["layers"]:
            if layer.pop("inheritsActivation", None):
                layer.setdefault("activation", self.block.get("activation", "SIGMOID"))

    def _check_step_function(self) -> None:
        usual: list[Any] = [None, {"type": "NegativeDefaultStepFunction"}]
        if self.block.get("optimizationAlgo") in (None, "STOCHASTIC_GRADIENT_DESCENT"):
            usual.append({"type": "NegativeGradientStepFunction"})
        if self.block.pop("stepFunction", None) not in usual:
            self.refuse(
                self.lines["stepFunction",], "this stepFunction is not supported; remove it"
            )

    def _check_complete(self, network: Made, names: set[str], structure: Structure) -> None:
        last_line = max((step.line for step in network.steps), default=network.line)
        if isinstance(network, Builder):
            self.refuse(last_line, "the builder stops here; add the rest, and .build()")
        elif names.isdisjoint(vocabulary.STARTS_LAYERS):
            self.refuse(network.line, "this builder has no list() of layers; add one")
        else:
            structure.check_complete(last_line)


def _spelled_out(steps: list[Step]) -> Iterator[Step]:
    """With each shorthand replaced by the calls that it stands for."""
    for step in steps:
        line, name, arguments = step
        if name == "tBPTTLength":
            yield step._replace(name="tBPTTForwardLength")
            yield step._replace(name="tBPTTBackwardLength")
        elif name in vocabulary.INPUT_TYPES:
            # The second half of `inputType().convolutional(28, 28, 1)`.
            yield Step(line, "setInputType", (Made(line, f"InputType.{name}", arguments),))
        elif name != "inputType" or arguments:
            yield step
