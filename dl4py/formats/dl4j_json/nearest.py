"""The network closest to a given one that DL4J 1.0.0 can hold. Its outputs are the same."""

from typing import Any

from dl4py.config import NetworkConfig
from dl4py.config.convolutions import Convolution1D, Deconvolution2D
from dl4py.config.embeddings import Lookup
from dl4py.config.initializers import XAVIER, NguyenWidrow, WeightInit
from dl4py.config.layers import Dense, Layer, WeightedLayer
from dl4py.config.losses import Loss
from dl4py.config.network import NetworkSettings
from dl4py.config.normalization import BatchNormalization
from dl4py.config.pooling import PlanarSubsampling
from dl4py.config.preprocessors import CnnToFeedForward
from dl4py.config.pretrainable import RBM, Pretrainable, Tied
from dl4py.config.schedules import Cosine, Map, Ramp
from dl4py.config.settings import Pretraining
from dl4py.config.shapes import ANY
from dl4py.config.solvers import Traingdx
from dl4py.config.spatial import Windowed
from dl4py.config.spec import Spec
from dl4py.config.vertices import L2Vertex
from dl4py.errors import notice

# Other names for the same distribution, for which DL4J has one class.
_ALSO_NORMAL = ("LECUN_NORMAL", "XAVIER_FAN_IN")
_GONE_FROM_1_0 = (
    "pretrain",
    "backprop",
    "iterations",
    "learning_rate_decay_policy",
    "lr_policy_decay_rate",
    "lr_policy_steps",
    "lr_policy_power",
)


def nearest_in_1_0(config: NetworkConfig) -> tuple[NetworkConfig, list[str]]:
    """That network, and what about its training differs."""
    differences: list[str] = []
    defaults = NetworkSettings.model_construct()
    changes = {name: getattr(defaults, name) for name in _GONE_FROM_1_0}
    if config.dl4j == "0.9":
        differences.append("0.9's order of a step becomes 1.0's")
        changes |= {"dl4j": "1.0", "validate_output_layer_config": False}
    differences += [
        f"{config.spellings()[name]} is left out"
        for name in _GONE_FROM_1_0
        if getattr(config, name) != changes[name]
    ]
    if isinstance(config.optimization_algo, Traingdx):
        differences.append("TRAINGDX becomes STOCHASTIC_GRADIENT_DESCENT")
        changes["optimization_algo"] = defaults.optimization_algo
    layers = tuple(_nearest_layer(layer, differences) for layer in config.layers)
    return config.but(**changes, layers=layers), list(dict.fromkeys(differences))


def report_differences(differences: list[str]) -> None:
    if differences:
        listing = "; ".join(differences)
        notice(f"DL4J 1.0.0 gives the same outputs, but trains differently: {listing}.")


def _may_leave_cells_over(layer: Layer) -> bool:
    if not isinstance(layer, Windowed) or layer.axes != 2 or isinstance(layer, Deconvolution2D):
        return False
    return any(each.mode == "Same" and each.stride >= each.span + 2 for each in layer.windows)


def _nearest_layer(layer: Layer, differences: list[str]) -> Layer:
    layer = _nearest_spatial_layer(layer, differences)
    if _may_leave_cells_over(layer):
        notice(
            f"DL4J 1.0.0 throws on a Same {layer.type} layer whose windows leave two or more cells "
            "of an image over, as this one's stride can; use a smaller stride, or Truncate."
        )
    if isinstance(layer, RBM):
        differences.append("an RBM becomes the equivalent Dense layer")
        shared: dict[str, Any] = {name: getattr(layer, name) for name in WeightedLayer.model_fields}
        layer = Dense.model_construct(**shared).but(type="Dense")
    if isinstance(layer, L2Vertex) and layer.eps != (usual := L2Vertex.model_construct().eps):
        differences.append("the eps of an L2Vertex, which DL4J cannot save, is left out")
        layer = layer.but(eps=usual)
    if isinstance(layer, Lookup) and layer.vocabulary_is_fan_in:
        differences.append("an embedding's first weights are drawn for a fan-in of 1")
        layer = layer.but(vocabulary_is_fan_in=False)
    if isinstance(layer, Dense):
        layer = layer.but(mirror_of=None)
    if isinstance(layer, Pretrainable) and layer.pretraining != Pretraining.model_construct():
        differences.append("the pretraining block is left out")
        layer = layer.but(pretraining=Pretraining.model_construct())
    if isinstance(layer, Tied):
        layer = _with_plain_reconstruction(layer, differences)
    if isinstance(layer, WeightedLayer) and isinstance(layer.weight_init, NguyenWidrow):
        differences.append("NGUYEN_WIDROW becomes XAVIER")
        layer = layer.but(weight_init=XAVIER)
    if isinstance(layer, WeightedLayer) and layer.weight_init.type in _ALSO_NORMAL:
        layer = layer.but(weight_init=WeightInit.of("NORMAL"))
    noise = layer.weight_noise if isinstance(layer, WeightedLayer) else None
    if noise and noise.apply_to_biases:
        differences.append("noise on biases, which DL4J would add at inference too, is left out")
        layer = layer.but(weight_noise=noise.but(apply_to_biases=False))
    return _with_plain_schedules(layer, differences)


def _nearest_spatial_layer(layer: Layer, differences: list[str]) -> Layer:
    """Without what only older releases do. `models.relayout` converts the arrays to match."""
    flattening = layer.input_pre_processor
    if isinstance(flattening, CnnToFeedForward) and ANY in flattening.input_shape:
        # DL4J takes the sizes from the first images only if it is told none.
        layer = layer.but(input_pre_processor=flattening.but(num_channels=ANY))
    if isinstance(layer, BatchNormalization):
        return layer.but(variance_holds_eps=False)
    if isinstance(layer, Convolution1D):
        return layer.but(weight_order="KIO")
    if isinstance(layer, PlanarSubsampling):
        if layer.max_pool_include_pad:
            notice(
                "DL4J 1.0.0 leaves padding out of MAX pooling, which changes the outputs if a "
                "pool's input can be negative."
            )
        if layer.drop_out:
            differences.append(f"dropOut on a {layer.type} layer is left out")
        layer = layer.but(max_pool_include_pad=False, eps=0.0, drop_out=None)
    return layer


def _with_plain_reconstruction(layer: Tied, differences: list[str]) -> Tied:
    """DL4J names this loss by an enum, which holds no options."""
    assert layer.loss_function, "resolving fills in the loss"
    if getattr(layer.loss_function, "weights", None):
        differences.append("the weights of a reconstruction loss are left out")
    if layer.sparsity:
        differences.append("sparsity is DL4J's own, without sparsityCost")
    is_default = layer.loss_function.options.get("clip_eps") == 0
    name = "RECONSTRUCTION_CROSSENTROPY" if is_default else layer.loss_function.type
    return layer.but(loss_function=Loss.of(name))


def _with_plain_schedules(value: Any, differences: list[str]) -> Any:
    if isinstance(value, Ramp):
        differences.append("a Ramp schedule, which DL4J cannot save, becomes its base")
        return _with_plain_schedules(value.base_schedule, differences)
    if isinstance(value, Cosine):
        differences.append("a Cosine schedule, which DL4J lacks, becomes a Map of 100 steps")
        counts = {value.max_iter * step // 100 for step in range(101)}
        values = {count: value.after(count) for count in counts}
        return Map.of({"type": "Map", "scheduleType": value.schedule_type, "values": values})
    if isinstance(value, Spec):
        return value.but(**{name: _with_plain_schedules(v, differences) for name, v in value})
    return value
