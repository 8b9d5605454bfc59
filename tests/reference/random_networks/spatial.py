"""Stacks of convolutions, pools and their kin, on sequences, images or volumes."""

from tests.reference.batches import Data, T
from tests.reference.cases.builder import input_type, layer, output
from tests.reference.cases.pooling import GLOBAL_KINDS
from tests.reference.cases.spatial import mode
from tests.reference.random_networks.dice import Dice

_CONVOLUTIONS = {1: "Convolution1DLayer", 2: "ConvolutionLayer", 3: "Convolution3D"}
_POOLS = {1: "Subsampling1DLayer", 2: "SubsamplingLayer", 3: "Subsampling3DLayer"}
_PADDINGS = {1: "ZeroPadding1DLayer", 2: "ZeroPaddingLayer", 3: "ZeroPadding3DLayer"}
_CROPPING = "org.deeplearning4j.nn.conf.layers.convolutional.Cropping"


def _listed(numbers):
    return ", ".join(map(str, numbers))


class SpatialDice(Dice):
    """Each stage takes the extent of its input, and gives a layer with the extent of its output."""

    # On images, M2.1 takes a softmax along the last axis, and 0.9.1 throws.
    unusable = (*Dice.unusable, "SOFTMAX")

    def case(self, name):
        self.normalizes = self.random() < 0.4
        axes = self.choice([1, 2, 2] if self.old else [1, 2, 2, 2, 3])
        extent = [self.randint(3, 5 if axes == 3 else 8) for _ in range(axes)]
        features, kind = self.spatial_input(extent)
        layers = self.stack(extent, self.randint(2, 4))
        # M2.1 cannot flatten most volumes.
        layers += [self.global_pooling()] if axes != 2 or self.random() < 0.3 else []
        width = self.randint(2, 4)
        calls, labels, masks = self.scoring(width)
        return self.network(
            name,
            [*layers, output(f".nOut({width}){calls}", sizes=None)],
            tail=input_type(kind),
            features=features,
            labels=Data((width,), labels, self.choice([None, None, *masks])),
            scale=0.3,
        )

    def spatial_input(self, extent):
        """Its data and its input type. A sequence is at least as long as `extent` says."""
        channels = self.randint(1, 3)
        if len(extent) == 1:
            lengths = tuple(extent[0] + extra for extra in (2, 2, 0, 3))
            return Data((channels, T), lengths=lengths), f"recurrent({channels})"
        sizes = _listed([*extent, channels])
        if len(extent) == 3:
            kind = f"convolutional3D(Convolution3D.DataFormat.NCDHW, {sizes})"
            return Data((channels, *extent)), kind
        if not self.old and self.random() < 0.25:
            return Data((*extent, channels)), f"convolutional({sizes}, CNN2DFormat.NHWC)"
        return Data((channels, *extent)), f"convolutional({sizes})"

    def stack(self, extent, count):
        stages = [self.convolution, self.convolution, self.pool]
        stages += [self.padding] * (len(extent) == 2 or not self.old)
        stages += [] if self.old else [self.cropping, self.upsampling]
        if len(extent) == 2:
            stages += [self.batch_norm] * 3 * self.normalizes
            stages += [] if self.old else [self.factored, self.transposed]
        layers = []
        for stage in [self.convolution, *self.choices(stages, k=count - 1)]:
            built, after = stage(extent)
            # 0.9.1 pools a sequence of one step wrongly.
            while self.old and after == [1]:
                built, after = stage(extent)
            layers.append(built)
            extent = after
        return layers

    def window(self, extent, plain=False):
        modes = ["Truncate", "Same"] + ["Causal"] * (len(extent) == 1 and not self.old)
        name = self.choice(modes)
        windows = [self._along(size, name, plain) for size in extent]
        *numbers, extent = zip(*windows, strict=True)
        keys = ["kernelSize", "stride", "padding"] + ["dilation"] * (not (self.old or plain))
        calls = [f".{key}({_listed(values)})" for key, values in zip(keys, numbers, strict=False)]
        return "".join(calls) + mode(name), list(extent)

    def _along(self, size, name, plain):
        """A kernel, stride, padding and dilation that fit, and the size that results."""
        kernel, stride = self.randint(1, min(3, size)), self.choice([1, 1, 2, 3])
        dilates = not (self.old or plain) and 2 * kernel - 1 <= size
        dilation = self.randint(1, 2) if dilates else 1
        if name != "Truncate":
            # Beyond this, cells may be left over, on which M2.1's 2D layers throw.
            stride = min(stride, kernel + 1)
            return kernel, stride, 0, dilation, -(-size // stride)
        padding = 0 if plain else self.randint(0, kernel // 2)
        room = size + 2 * padding - (kernel - 1) * dilation - 1
        return kernel, stride, padding, dilation, room // stride + 1

    def filter_calls(self):
        no_bias = "" if self.old else self.maybe(0.2, ".hasBias(false)")
        return f".nOut({self.randint(2, 3)}){no_bias}{self.own_settings()}"

    def convolution(self, extent):
        window, after = self.window(extent)
        return layer(_CONVOLUTIONS[len(extent)], window + self.filter_calls()), after

    def factored(self, extent):
        window, after = self.window(extent)
        kind = self.choice(["DepthwiseConvolution2D", "SeparableConvolution2D"])
        # DL4J would give a bias's updater and penalties to some of the weights.
        calls = f".depthMultiplier({self.randint(1, 2)}){window}.hasBias(false)"
        calls += f".nOut({self.randint(2, 3)})" * (kind == "SeparableConvolution2D")
        return layer(kind, calls + self.maybe(0.5, self.activation())), after

    def transposed(self, extent):
        kernel, stride = ([self.randint(1, most) for _ in extent] for most in (3, 2))
        name = self.choice(["Truncate", "Same"])
        calls = f".kernelSize({_listed(kernel)}).stride({_listed(stride)}){mode(name)}"
        last = stride if name == "Same" else kernel
        after = [(size - 1) * s + k for size, s, k in zip(extent, stride, last, strict=True)]
        return layer("Deconvolution2D", calls + self.filter_calls()), after

    def pool(self, extent):
        axes = len(extent)
        # M2.1 can neither pad nor dilate a 1D pool.
        window, after = self.window(extent, plain=axes == 1 and not self.old)
        owner = _POOLS[max(axes, 2)]
        kind = self.choice(["MAX", "AVG"] + ["PNORM"] * (axes < 3))
        calls = f".poolingType({owner}.PoolingType.{kind})" + ".pnorm(2)" * (kind == "PNORM")
        return layer(_POOLS[axes], calls + window), after

    def padding(self, extent):
        margins = [(self.randint(0, 2), self.randint(0, 1)) for _ in extent]
        after = [size + sum(pair) for size, pair in zip(extent, margins, strict=True)]
        return layer(_PADDINGS[len(extent)], arguments=_listed(map(_listed, margins))), after

    def cropping(self, extent):
        margins = [[self.randint(0, (size - 1) // 2) for _ in range(2)] for size in extent]
        after = [size - sum(pair) for size, pair in zip(extent, margins, strict=True)]
        return layer(f"{_CROPPING}{len(extent)}D", arguments=_listed(map(_listed, margins))), after

    def upsampling(self, extent):
        built = layer(f"Upsampling{len(extent)}D", arguments="2")
        return built, [2 * size for size in extent]

    def batch_norm(self, extent):
        calls = self.maybe(0.4, ".decay(0.7)", ".eps(0.01)")
        # M2.1 throws on a locked one whose channels are last.
        calls += self.maybe(0.5, ".lockGammaBeta(true)" if self.old else ".useLogStd(false)")
        return layer("BatchNormalization", calls), extent

    def global_pooling(self):
        kind, calls = self.choice(list(GLOBAL_KINDS.items()))
        return layer("GlobalPoolingLayer", calls, arguments=f"PoolingType.{kind.upper()}")
