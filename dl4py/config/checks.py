"""Mistakes that lie in how settings combine, not in any one of them."""

from dl4py.config.convolutions import Convolution
from dl4py.config.layers import Layer, Scored, SizedLayer, WeightedLayer
from dl4py.config.losses import BinaryCrossEntropy, CrossEntropy, WeightedLoss
from dl4py.config.mistakes import Mistakes
from dl4py.config.pretrainable import Composite, VariationalAutoencoder
from dl4py.config.shapes import RANK_NAMES, Shape
from dl4py.config.solvers import Traingdx
from dl4py.config.written import WrittenNetwork

DEFAULT_TBPTT_LENGTH = 20
MOST_LAYERS = 10_000
MOST_PARAMETERS = 1_000_000_000

NOT_A_GRAPH = "belongs to a graph; name the network's inputs, as in `inputs: [in]`, to make it one"

# DL4J's list of activations that leave 0 to 1 is older than these.
_UNKNOWN_TO_VALIDATION = ("GELU", "MISH")
_POLICY_NEEDS = {
    "Exponential": ("lr_policy_decay_rate",),
    "Inverse": ("lr_policy_decay_rate", "lr_policy_power"),
    "Poly": ("lr_policy_power",),
    "Sigmoid": ("lr_policy_decay_rate", "lr_policy_steps"),
    "Step": ("lr_policy_decay_rate", "lr_policy_steps"),
    "TorchStep": ("lr_policy_decay_rate", "lr_policy_steps"),
    "Score": ("lr_policy_decay_rate",),
}


def check_network(network: WrittenNetwork, mistakes: Mistakes) -> None:
    policy = network.learning_rate_decay_policy
    for name in _POLICY_NEEDS.get(policy, ()):
        if getattr(network, name) is None:
            mistakes.at(network.spellings()[name]).add(f"is missing; the {policy} policy needs it")
    if not 1 <= len(network.layers) <= MOST_LAYERS:
        mistakes.at("layers").add(f"should list from 1 to {MOST_LAYERS:,} layers")
    input_count = len(network.inputs) if network.inputs else 1
    if network.input_types and len(network.input_types) != input_count:
        mistakes.at("setInputTypes").add(f"should list one type for each of {input_count} inputs")
    for name in ("outputs", "topological_order") if not network.inputs else ():
        if network.states(name):
            mistakes.at(network.spellings()[name]).add(NOT_A_GRAPH)
    # DL4J's JSON states the default lengths whatever the type.
    lengths = {network.tbptt_forward_length, network.tbptt_backward_length}
    if network.backprop_type != "TruncatedBPTT" and lengths - {None, DEFAULT_TBPTT_LENGTH}:
        mistakes.note("The tBPTT lengths are ignored without `backpropType: TruncatedBPTT`.")
    if not network.minimize:
        mistakes.note("minimize has no effect, as in DL4J.")
    if network.leakyrelu_alpha is not None:
        mistakes.note("leakyreluAlpha is ignored, as in DL4J; give LEAKYRELU an alpha instead.")


def check_sizes(layer: Layer, incoming: Shape | None, is_fed: bool, mistakes: Mistakes) -> None:
    """Without `is_fed`, an unknown size may be the result of an earlier mistake."""
    wanted = layer.input_shape
    if incoming and wanted and len(incoming) != len(wanted):
        mistakes.add(
            f"{layer.type} takes {RANK_NAMES[len(wanted)]}, but {RANK_NAMES[len(incoming)]} reach "
            "it; give it an inputPreProcessor, or state another setInputType"
        )
    elif isinstance(layer, SizedLayer) and layer.n_in is None:
        if is_fed:
            mistakes.at("nIn").add("is missing; give the number of input features, or setInputType")
    elif incoming and wanted and not Shape.of(wanted.features).admits([incoming.features]):
        mistakes.at("nIn").add(
            f"is {wanted.features}, but {incoming.features} values reach this layer; "
            f"set it to {incoming.features} or leave it out"
        )


def check_layer(
    layer: Layer, output: Shape | None, network: WrittenNetwork, mistakes: Mistakes
) -> None:
    if isinstance(layer, WeightedLayer):
        _check_weights(layer, network, mistakes)
    if isinstance(layer, VariationalAutoencoder):
        _check_columns(layer, mistakes)
    if isinstance(layer, Scored) and output and output.features:
        _check_loss(layer, output.features, network, mistakes)


def _check_weights(layer: WeightedLayer, network: WrittenNetwork, mistakes: Mistakes) -> None:
    is_oblong = layer.n_in not in (None, layer.n_out) and not isinstance(layer, Convolution)
    if layer.weight_init.type == "IDENTITY" and is_oblong:
        mistakes.at("weightInit").add("IDENTITY needs nIn to equal nOut; choose another scheme")
    _check_constraints(layer, mistakes)
    if isinstance(network.optimization_algo, Traingdx) and layer.updater.type != "Sgd":
        mistakes.note("TRAINGDX has its own update rule, so fine-tuning ignores the updater.")


def _check_constraints(layer: WeightedLayer, mistakes: Mistakes) -> None:
    rank = max(layer.axes, 2) + 2 if isinstance(layer, Convolution) else 2
    for name in ("constrain_weights", "constrain_recurrent", "constrain_all_parameters"):
        for constraint in getattr(layer, name, ()):
            if max(constraint.options.get("dimensions") or [0]) >= rank:
                mistakes.at(layer.spellings()[name]).add(
                    f"names an axis that this layer's weights lack; use dimensions below {rank}"
                )


def _check_columns(layer: VariationalAutoencoder, mistakes: Mistakes) -> None:
    distribution = layer.reconstruction_distribution
    if isinstance(distribution, Composite) and layer.n_in:
        covered = sum(part.size for part in distribution.parts)
        if covered != layer.n_in:
            mistakes.at("reconstructionDistribution").add(
                f"the parts cover {covered} columns; make their sizes add up to nIn, {layer.n_in}"
            )


def _check_loss(layer: Scored, width: int, network: WrittenNetwork, mistakes: Mistakes) -> None:
    loss = layer.loss_function
    if isinstance(loss, WeightedLoss) and loss.weights and len(loss.weights) != width:
        mistakes.at("lossFunction", "weights").add(
            f"has {len(loss.weights)} values; give one for each of the {width} outputs"
        )
    validates = network.dl4j == "1.0" and network.validate_output_layer_config
    if validates and (objection := objection_to_pairing(layer, width)):
        mistakes.at("activation").add(f"{objection} (`validateOutputLayerConfig: false` allows it)")


def objection_to_pairing(layer: Scored, width: int) -> str | None:
    """What DL4J 1.0's OutputLayerUtil refuses."""
    activation, loss = layer.activation, layer.loss_function
    if activation.type == "SOFTMAX" and width == 1:
        return "SOFTMAX of one output is always 1; use SIGMOID with XENT, or IDENTITY with MSE"
    if activation.type == "SOFTMAX" and isinstance(loss, BinaryCrossEntropy):
        return "SOFTMAX does not suit XENT; use SIGMOID, or the loss MCXENT"
    if activation.type == "SIGMOID" and isinstance(loss, CrossEntropy):
        return f"SIGMOID does not suit {loss.type}; use SOFTMAX, or the loss XENT"
    passes_through = activation.type == "IDENTITY" and not isinstance(layer, SizedLayer)
    needs_probabilities = isinstance(loss, CrossEntropy | BinaryCrossEntropy)
    is_allowed = passes_through or activation.type in _UNKNOWN_TO_VALIDATION
    if needs_probabilities and activation.output_range != (0, 1) and not is_allowed:
        return f"{loss.type} needs outputs from 0 to 1; use SOFTMAX or SIGMOID, or the loss MSE"
    return None
