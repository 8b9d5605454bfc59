"""Layers that pad, crop or enlarge a sequence, an image or a volume."""

from torch import Tensor
from torch.nn import functional as F

from dl4py.config import resizing as configs
from dl4py.nn.context import Context
from dl4py.nn.layers import Layer
from dl4py.nn.spatial import Laid, pad


class Bordered(Laid):
    """Pads with zeros, or crops."""

    config: configs.Bordered

    def transform(self, x: Tensor) -> Tensor:
        return pad(x, [self.config.margins(axis) for axis in range(self.config.axes)])

    def mask_after(self, context: Context) -> Tensor | None:
        """A sequence's new steps count if the step that they adjoin does."""
        if context.mask is None or self.config.axes > 1:
            return context.mask
        return F.pad(context.mask, self.config.margins(0), "replicate")

    def extra_repr(self) -> str:
        return self.config.type


class Upsampling(Laid):
    config: configs.Upsampling

    def transform(self, x: Tensor) -> Tensor:
        # Plain "nearest" rounds its way to the wrong cell at some factors, 41 the first.
        factors = [float(size) for size in self.config.size]
        return F.interpolate(x, scale_factor=factors, mode="nearest-exact")

    def mask_after(self, context: Context) -> Tensor | None:
        if context.mask is None or self.config.axes > 1:
            return context.mask
        return context.mask.repeat_interleave(self.config.size[0], 1)

    def extra_repr(self) -> str:
        return f"size={self.config.size}"


Layer.translations |= {
    config: module
    for family, module in (
        (configs.ZeroPadding, Bordered),
        (configs.Cropping, Bordered),
        (configs.Upsampling, Upsampling),
    )
    for config in family.__subclasses__()
}
