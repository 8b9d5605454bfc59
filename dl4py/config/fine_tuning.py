"""DL4J's FineTuneConfiguration: settings that replace those of a trained network."""

from typing import Any

from pydantic import model_validator

from dl4py.config.inheritance import inherit
from dl4py.config.layers import DropoutLayer, Layer, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.network import NetworkConfig, NetworkSettings
from dl4py.config.normalization import BatchNormalization
from dl4py.config.settings import LayerSettings
from dl4py.config.spec import Block, as_written, invalid
from dl4py.config.updaters import RatedUpdater
from dl4py.config.written import WrittenNetwork

_FIXED = (
    *("dl4j", "data_type", "inputs", "outputs", "topological_order", "layers", "unroll"),
    *(
        "set_input_type",
        "set_input_types",
        "regularization",
        "use_drop_connect",
        "minimize",
        "leakyrelu_alpha",
    ),
)


class FineTune(WrittenNetwork):
    layers: tuple[Any, ...] = ()

    @model_validator(mode="after")
    def _refuse_structure(self) -> "FineTune":
        if fixed := [self.spellings()[name] for name in _FIXED if self.states(name)]:
            raise invalid(*(((key,), "cannot be changed here; leave it out") for key in fixed))
        return self

    def _stated(self, names: Any) -> Block:
        keys = self.spellings()
        return {keys[name]: getattr(self, name) for name in names if self.states(name)}

    def network_settings(self) -> Block:
        return self._stated(NetworkSettings.model_fields)

    def applied_to(self, block: Block, layer: Layer) -> Block:
        """`block` spells out `layer`."""
        names = ["convolution_mode"]
        if isinstance(layer, WeightedLayer | DropoutLayer):
            names += LayerSettings.model_fields
        unused = layer.unused_settings() if isinstance(layer, BatchNormalization) else {}
        own = layer.spellings()
        changes = self._stated(
            name for name in names if own.get(name) == self.spellings()[name] and name not in unused
        )
        block = {key: value for key, value in block.items() if key != "mirrorOf"} | changes
        if "learningRate" in changes and "updater" not in changes:
            block["updater"] = _without_rate(block["updater"])
        elif "learningRate" in block and "learningRate" not in changes and self._rate is not None:
            # 0.9's rules take the rate from the layer, and not from its updater.
            block["learningRate"] = self._rate
        return block

    @property
    def _rate(self) -> Any:
        updater = self.updater
        is_stated = isinstance(updater, RatedUpdater) and updater.states("learning_rate")
        return updater.options["learning_rate"] if is_stated else None

    def new_layer(self, written: Any, config: NetworkConfig, here: Mistakes) -> Layer | None:
        """It inherits these settings, and failing that the updater of the last trained layer."""
        layer = here.validate(Layer, written)
        settings = self.but(dl4j=config.dl4j, regularization=True)
        last = next((each for each in config.layers[::-1] if isinstance(each, WeightedLayer)), None)
        if last and not self.states("updater"):
            updater = as_written(last.updater)
            is_rated = self.learning_rate is not None or getattr(layer, "learning_rate", None)
            updater = _without_rate(updater) if is_rated else updater
            settings = settings.but(updater=last.updater.of(updater))
        has_own = layer and layer.states("updater")
        if config.dl4j == "0.9" and self.learning_rate is None and not has_own:
            settings = settings.but(learning_rate=settings._rate)
        return layer and inherit(layer, settings, here)


def _without_rate(updater: Block | str) -> Block | str:
    if isinstance(updater, str):
        return updater
    return {key: value for key, value in updater.items() if key != "learningRate"}
