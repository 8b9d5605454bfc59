"""Filling in a layer's settings from the network's, by the rules of DL4J 0.9 or 1.0."""

from typing import Any

from dl4py.config.activations import SIGMOID, SOFTMAX
from dl4py.config.initializers import STANDARD_NORMAL
from dl4py.config.layers import ActivationLayer, Layer, Scored, WeightedLayer
from dl4py.config.losses import MCXENT, UNCLIPPED_XENT, BinaryCrossEntropy, Loss, loss_suiting
from dl4py.config.mistakes import Mistakes
from dl4py.config.pretrainable import RBM, Pretrainable, Tied, activation_of
from dl4py.config.rates import fold_updater_shortcuts
from dl4py.config.regularizers import DropConnect, Dropout, WeightDecay
from dl4py.config.settings import LayerSettings, Shortcuts
from dl4py.config.spec import Spec
from dl4py.config.written import WrittenNetwork

_INHERITED = (*LayerSettings.model_fields, "convolution_mode")
_PENALTIES = ("l1", "l2", "l1_bias", "l2_bias")
# A layer with any constraint of its own inherits none.
_CONSTRAINTS = ("constrain_weights", "constrain_bias", "constrain_all_parameters")
_ZERO_MEANS_UNSET = (*_PENALTIES, "weight_decay", "weight_decay_bias", "drop_out")


def inherit(written: Layer, network: WrittenNetwork, mistakes: Mistakes) -> Layer:
    """`written` with every setting explicit, and each shortcut folded into what it stands for."""
    layer = written.but(**_inherited(written, network, mistakes))
    layer = _without_zero_settings(layer)
    if isinstance(layer, ActivationLayer) and layer.drop_out and network.dl4j == "1.0":
        if written.states("drop_out"):
            mistakes.note("dropOut is ignored on an Activation layer, as in DL4J 1.0.")
        layer = layer.but(drop_out=None)
    if isinstance(layer, WeightedLayer):
        layer = _with_distribution(layer, network, mistakes)
        layer = _with_penalty_switches(layer, network, mistakes)
        layer = fold_updater_shortcuts(layer, network, mistakes)
        layer = layer.but(**dict.fromkeys(Shortcuts.model_fields))
    if isinstance(layer, Pretrainable):
        layer = layer.but(pretraining=network.pretraining.but(**_stated(layer.pretraining)))
    if isinstance(layer, RBM):
        layer = _with_activation_of_units(layer, written, mistakes)
        if layer.sample_visible is None:
            is_long = layer.chain == "PERSISTENT" or (layer.chain == "CD" and layer.k > 1)
            layer = layer.but(sample_visible=is_long)
    if isinstance(layer, Tied):
        layer = layer.but(loss_function=_reconstruction_loss(layer, mistakes))
    if isinstance(layer, Scored):
        layer = layer.but(loss_function=_output_loss(layer, network, mistakes))
    return layer.settled(network.dl4j, mistakes)


def note_overridden(network: WrittenNetwork, mistakes: Mistakes) -> None:
    """A network-wide setting does nothing where every layer has its own."""
    weighted = [each for each in map(Layer.of, network.layers) if isinstance(each, WeightedLayer)]
    for name, value in _stated(network).items():
        own = [
            layer for layer in weighted if name in LayerSettings.model_fields and layer.states(name)
        ]
        if own and len(own) == len(weighted) and all(getattr(each, name) != value for each in own):
            key = LayerSettings.spellings()[name]
            mistakes.note(f"The network's {key} has no effect, since every layer sets its own.")


def _stated(spec: Spec) -> dict[str, Any]:
    return {name: value for name, value in spec if spec.states(name)}


def _is_zero(value: Any) -> bool:
    if isinstance(value, WeightDecay):
        return value.coeff == 0
    return value.p == 0 if isinstance(value, Dropout) else value == 0


def _inherited(layer: Layer, network: WrittenNetwork, mistakes: Mistakes) -> dict[str, Any]:
    offered = {
        name: value
        for name, value in _stated(network).items()
        if name in _INHERITED and name in type(layer).model_fields
    }
    own = _stated(layer)
    if offered.pop("constrain_all_parameters", None):
        mistakes.note("A network-wide constrainAllParameters does nothing, as in DL4J.")
    if any(own.get(name) for name in _CONSTRAINTS):
        offered = {name: value for name, value in offered.items() if name not in _CONSTRAINTS}
    offered |= layer.builder_defaults(network.dl4j)
    if network.dl4j == "1.0":
        if "dist" in own:
            offered.pop("weight_init", None)
        if "weight_init" in own and own["weight_init"].type != "DISTRIBUTION":
            offered.pop("dist", None)
        for name in _ZERO_MEANS_UNSET:
            if name in offered and _is_zero(own.get(name)) and not _is_zero(offered[name]):
                del own[name]
                key = LayerSettings.spellings()[name]
                mistakes.note(
                    f"A layer's {key} of 0 does not cancel the network's under DL4J 1.0's rules; "
                    f"set {key} on the layers that should have it."
                )
    return {name: value for name, value in offered.items() if name not in own}


def _without_zero_settings(layer: Layer) -> Layer:
    optional = ("drop_out", "weight_decay", "weight_decay_bias")
    return layer.but(
        **{name: None for name, value in layer if name in optional and _is_zero(value)}
    )


def _with_distribution(
    layer: WeightedLayer, network: WrittenNetwork, mistakes: Mistakes
) -> WeightedLayer:
    if layer.weight_init.type == "DISTRIBUTION":
        return layer.but(weight_init=layer.dist or STANDARD_NORMAL)
    if layer.dist and network.dl4j == "1.0" and not layer.states("weight_init"):
        return layer.but(weight_init=layer.dist)
    if layer.dist:
        mistakes.note("dist is ignored, as in DL4J, where weightInit is not DISTRIBUTION.")
    return layer


def _with_penalty_switches(
    layer: WeightedLayer, network: WrittenNetwork, mistakes: Mistakes
) -> WeightedLayer:
    switched_on = (
        network.dl4j == "1.0" if network.regularization is None else network.regularization
    )
    if not switched_on and any(getattr(layer, name) for name in _PENALTIES):
        mistakes.note("l1 and l2 are ignored, as in DL4J 0.9, without `regularization: true`.")
        layer = layer.but(**dict.fromkeys(_PENALTIES, 0.0))
    if network.use_drop_connect and isinstance(layer.drop_out, Dropout):
        noise = DropConnect.of({"type": "DropConnect", "weightRetainProb": layer.drop_out.p})
        layer = layer.but(drop_out=None, weight_noise=noise)
    return layer


def _with_activation_of_units(layer: RBM, written: Layer, mistakes: Mistakes) -> RBM:
    activation = activation_of(layer.hidden_unit)
    if written.states("activation") and layer.activation != activation:
        mistakes.note("An RBM's activation is ignored, as in DL4J; hiddenUnit decides its output.")
    return layer.but(activation=activation)


def _reconstruction_loss(layer: Tied, mistakes: Mistakes) -> Loss:
    loss = layer.loss_function
    if loss and loss.type == "RMSE_XENT" and isinstance(layer, RBM):
        mistakes.note("RMSE_XENT, which DL4J dropped, scores an RBM by its absolute error.")
        return Loss.of("L1")
    if loss and loss.type not in ("RECONSTRUCTION_CROSSENTROPY", "RMSE_XENT"):
        return loss
    # DL4J's default is a divergence that is nearly blind to inputs of zero.
    return loss_suiting(layer.visible_activation)


def _output_loss(layer: Scored, network: WrittenNetwork, mistakes: Mistakes) -> Loss:
    loss = layer.loss_function
    if loss.type == "RECONSTRUCTION_CROSSENTROPY":
        return Loss.of("KL_DIVERGENCE")
    if loss.type == "RMSE_XENT":
        if layer.activation not in (SIGMOID, SOFTMAX):
            mistakes.at("lossFunction").add(
                "RMSE_XENT needs a SIGMOID or SOFTMAX activation; use one, or choose MSE"
            )
        mistakes.note("RMSE_XENT, which DL4J dropped, trains the output layer by cross-entropy.")
        return MCXENT if layer.activation == SOFTMAX else UNCLIPPED_XENT
    if isinstance(loss, BinaryCrossEntropy) and network.dl4j == "0.9":
        return loss if loss.states("clip_eps") else loss.but(clip_eps=0.0)
    return loss
