"""The resolved description of a whole network."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dl4py.config.embeddings import Lookup
from dl4py.config.input_shapes import demands_on_inputs
from dl4py.config.layers import Layer, Names, Piece, Scored
from dl4py.config.pretrainable import Pretrainable
from dl4py.config.shapes import InputType, Shape
from dl4py.config.solvers import STOCHASTIC_GRADIENT_DESCENT, Solver
from dl4py.config.spec import Count, Integer, NonNegative, Number, Positive, Spec, one_of, shown
from dl4py.config.wiring import Wiring, merge_name

RATE_POLICIES = (
    "None",
    "Exponential",
    "Inverse",
    "Poly",
    "Sigmoid",
    "Step",
    "TorchStep",
    "Schedule",
    "Score",
)


def rule_set(release: Any) -> Literal["0.9", "1.0"]:
    """The rules that a release, such as 0.9.1 or 1.0.0-M2.1, trains by."""
    if re.fullmatch(r"0\.9(\.\d)?", str(release)):
        return "0.9"
    if re.fullmatch(r"1(\.0(\.0(-.+)?)?)?", str(release)):
        return "1.0"
    raise ValueError(f'should be "0.9" or "1.0", not {shown(release)}')


class NetworkSettings(Spec):
    """The settings that belong to the network and to no one layer."""

    dl4j: Annotated[Literal["0.9", "1.0"], BeforeValidator(rule_set)] = "1.0"
    seed: Annotated[Integer, Field(ge=-(2**63), lt=2**63)] | None = None
    data_type: Annotated[str, one_of("FLOAT", "DOUBLE")] = "FLOAT"
    pretrain: bool = False
    backprop: bool = True
    optimization_algo: Solver = STOCHASTIC_GRADIENT_DESCENT
    max_num_line_search_iterations: Count = 5
    iterations: Count = 1
    """Updates on each minibatch."""
    mini_batch: bool = True
    learning_rate_decay_policy: Annotated[str, one_of(*RATE_POLICIES)] = "None"
    lr_policy_decay_rate: NonNegative | None = None
    lr_policy_steps: Positive | None = None
    lr_policy_power: Number | None = None
    validate_output_layer_config: bool = True
    backprop_type: Annotated[str, one_of("Standard", "TruncatedBPTT")] | None = None
    tbptt_forward_length: Count | None = Field(None, alias="tBPTTForwardLength")
    tbptt_backward_length: Count | None = Field(None, alias="tBPTTBackwardLength")
    set_input_types: tuple[InputType, ...] | None = None
    """One for each input. Resolving keeps them where they say more than the layers do."""
    inputs: Names | None = None
    """Naming its inputs makes a network a ComputationGraph."""
    outputs: Names | None = None
    """By default, the layers that feed no other."""
    topological_order: Names | None = None
    """The order of the flat parameters, where it is not the one that DL4J works out."""


class NetworkConfig(NetworkSettings):
    """A network in which every layer states all of its settings. `read_config` makes one."""

    layers: tuple[Layer, ...]

    @property
    def wiring(self) -> Wiring:
        if not self.inputs:
            return Wiring.chain(len(self.layers))
        layers = [(layer.name or "", layer.inputs or ()) for layer in self.layers]
        return Wiring.by_name(self.inputs, layers, self.outputs or (), self.topological_order)

    def own_merge(self, index: int) -> int | None:
        """The index of the MergeVertex that resolving gave a layer with several inputs."""
        layer = self.layers[index]
        if layer.inputs != (name := merge_name(layer.name),):
            return None
        merges = (at for at, each in enumerate(self.layers) if each.type == "MergeVertex")
        return next((at for at in merges if self.layers[at].name == name), None)

    @property
    def input_shapes(self) -> list[Shape | None]:
        demands = demands_on_inputs(self.layers, self.wiring)
        types = self.set_input_types or [None] * len(demands)
        # An embedding's input type counts its vocabulary, and says nothing of the indices.
        return [
            stated.shape if stated and not lookup else implied
            for stated, (implied, lookup) in zip(types, demands, strict=True)
        ]

    @property
    def input_lookups(self) -> list[Lookup | None]:
        """For each input, the embedding that takes its values as indices."""
        return [demand.lookup for demand in demands_on_inputs(self.layers, self.wiring)]

    @property
    def input_shape(self) -> Shape | None:
        """Of the first input."""
        return self.input_shapes[0]

    def shapes(self, input_shapes: Sequence[Shape | None] | None = None) -> list[Shape | None]:
        """The shapes of `[*inputs, each layer's output]`."""
        wiring = self.wiring
        shapes = [*(input_shapes or self.input_shapes), *[None] * len(self.layers)]
        for index in wiring.order:
            layer = self.layers[index]
            arriving = layer.arriving([shapes[source] for source in wiring.sources[index]])
            shapes[wiring.position(index)] = layer.output_shape(arriving or layer.input_shape)
        return shapes

    @property
    def layer_shapes(self) -> list[Shape | None]:
        """Of each layer's output."""
        return self.shapes()[-len(self.layers) :]

    @property
    def output_shapes(self) -> list[Shape | None]:
        shapes = self.layer_shapes
        return [shapes[index] for index in self.wiring.outputs]

    @property
    def output_shape(self) -> Shape | None:
        """Of the first output."""
        return self.output_shapes[0]

    @property
    def output_layers(self) -> list[Scored]:
        """The layers that give the outputs, if all of them have a loss."""
        layers = [self.layers[index] for index in self.wiring.outputs]
        scored: list[Scored] = [layer for layer in layers if isinstance(layer, Scored)]
        return scored if len(scored) == len(layers) else []

    @property
    def output_layer(self) -> Scored | None:
        """The first of them."""
        return next(iter(self.output_layers), None)

    @property
    def pretrainable(self) -> dict[int, Pretrainable]:
        return {
            index: layer
            for index in self.wiring.order
            if isinstance(layer := self.layers[index], Pretrainable) and not layer.frozen
        }

    def pieces(self) -> Iterator[tuple[int, Piece]]:
        """Every parameter array with its layer's index, in the order of DL4J's flat vector."""
        for index in self.wiring.order:
            for piece in self.layers[index].pieces():
                yield index, piece

    @property
    def parameter_count(self) -> int:
        return sum(math.prod(piece.shape) for _, piece in self.pieces())
