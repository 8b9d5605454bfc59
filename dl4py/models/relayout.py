"""Arrays that older releases of DL4J keep in another form than 1.0.0-M2.1 reads them in."""

from torch import Tensor

from dl4py.config.convolutions import Convolution1D
from dl4py.config.normalization import BatchNormalization
from dl4py.nn import Network


def as_in_1_0(net: Network, name: str, values: Tensor) -> Tensor:
    """The array called `name`, such as `layers.0.weight`, or an updater's statistic of it."""
    _, index, piece = name.split(".", 2)
    layer = net.config.layers[int(index)]
    if isinstance(layer, Convolution1D) and piece == "weight" and layer.weight_order == "OIK":
        return values.permute(2, 1, 0).reshape(values.shape)
    if isinstance(layer, BatchNormalization) and layer.variance_holds_eps:
        if piece == "running_var":
            return values - layer.eps
        if piece == "running_log10_std":
            return (100**values - layer.eps).clamp(min=1e-30).log10() / 2
    return values
