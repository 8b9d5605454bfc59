"""The network block as people write it, before layers inherit from it."""

from typing import Any, ClassVar

from pydantic import field_validator

from dl4py.config.losses import Loss
from dl4py.config.network import NetworkSettings
from dl4py.config.settings import LayerSettings, Pretraining
from dl4py.config.shapes import ConvolutionMode, InputType
from dl4py.config.spec import Number, Spec


class Unroll(Spec):
    """Add a decoder that mirrors the layers. `true` takes the loss that suits the first one."""

    loss_function: Loss | None = None


class WrittenNetwork(LayerSettings, NetworkSettings):
    inert_keys: ClassVar[tuple[str, ...]] = (
        "trainingWorkspaceMode",
        "inferenceWorkspaceMode",
        "cacheMode",
        "cudnnAlgoMode",
        "listeners",
        "allowDisconnected",
        "allowNoOutput",
    )

    layers: tuple[Any, ...]
    """Validated one by one, so that a mistake in one hides none in another."""
    set_input_type: InputType | None = None
    convolution_mode: ConvolutionMode = "Truncate"
    pretraining: Pretraining = Pretraining.model_construct()
    unroll: Unroll | None = None
    regularization: bool | None = None
    use_drop_connect: bool = False
    minimize: bool = True
    leakyrelu_alpha: Number | None = None

    @property
    def input_types(self) -> tuple[InputType, ...] | None:
        return (self.set_input_type,) if self.set_input_type else self.set_input_types

    @field_validator("unroll", mode="before")
    @classmethod
    def _as_block(cls, written: Any) -> Any:
        return ({} if written else None) if isinstance(written, bool) else written
