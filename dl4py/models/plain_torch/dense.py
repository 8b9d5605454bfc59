"""Dense layers and their kin, as plain modules."""

from torch import nn

from dl4py.models.plain_torch.stages import Stages, activation, holding, linear
from dl4py.nn import layers
from dl4py.nn.variational import VariationalAutoencoder


def affine(layer: layers.Affine) -> Stages:
    if isinstance(layer, layers.Dense) and layer.has_layer_norm:
        yield linear(layer.weight, None)
        norm = nn.LayerNorm(len(layer.gain), eps=1e-12)
        yield holding(norm, weight=layer.gain, bias=layer.bias)
    else:
        yield linear(layer.weight, layer.bias)
    yield activation(layer.activation)


def encoder(layer: VariationalAutoencoder) -> Stages:
    for stage in (*layer.encoder.children(), layer.latent_mean):
        yield linear(stage.get_parameter("weight"), stage.get_parameter("bias"))
        yield activation(
            layer.activation if stage is layer.latent_mean else layer.hidden_activation
        )


def activation_alone(layer: layers.Layer) -> Stages:
    yield activation(layer.activation)
