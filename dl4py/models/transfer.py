"""Transfer learning: a new network that starts from a trained one's layers."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from dl4py.config import Mistakes
from dl4py.config.preprocessing import Preprocessing
from dl4py.config.transfer import Transferred, transferred
from dl4py.errors import ConfigError
from dl4py.models.storage import load_quietly
from dl4py.nn import Network, translate

Layers = int | str | Sequence[int | str]


def transfer(
    model: Network | str | os.PathLike[str],
    *,
    freeze: Layers | None = None,
    n_out: Mapping[int | str, int] | None = None,
    remove: Layers | None = None,
    add: Sequence[Mapping[str, Any]] | None = None,
    outputs: Sequence[str] | None = None,
    fine_tune: Mapping[str, Any] | None = None,
) -> Network:
    """A changed copy of a trained network. The layers that stay as they were keep their weights.

    A layer goes by its name, or by its index in `model`, where -1 is the last.

    Args:
        freeze: Freeze these layers and all that feed them, and no others.
        n_out: New widths. These layers start afresh, as do those that their output reaches.
        remove: Layers to take out.
        add: Layers to append, written as in a network's `layers`.
        outputs: A graph's outputs, if not the old ones that remain and then the new ends.
        fine_tune: Settings for the network and all of its layers, such as `updater` and `seed`.

    >>> layers = [{"type": "Dense", "nIn": 4, "nOut": 8}, {"type": "Output", "nOut": 3}]
    >>> net = translate({"layers": layers})
    >>> transfer(net, freeze=0, n_out={-1: 5}).config.output_shape
    (5,)
    """
    if not isinstance(model, Network | str | os.PathLike):
        raise ConfigError("dl4py.transfer takes a trained network, or the path of a saved model")
    net = model if isinstance(model, Network) else load_quietly(model)
    plan = {"freeze": freeze, "nOut": n_out, "remove": remove, "add": add, "outputs": outputs}
    return transfer_by(net, plan | {"fineTune": fine_tune}, Mistakes("dl4py.transfer"))


def transfer_by(net: Network, written: Any, mistakes: Mistakes) -> Network:
    """`written` is the `transfer` block of a run file."""
    return carried_over(net, transferred(net.config, written, mistakes))


def carried_over(net: Network, result: Transferred) -> Network:
    new = translate(result.config).to(net.device, net.dtype)
    for index, original in result.kept.items():
        new.layers[index].load_state_dict(net.layers[original].state_dict())
    new.progress.pretrained = set(result.kept).intersection(new.config.pretrainable)
    new.preprocessing = net.preprocessing and _preprocessing(net.preprocessing, net, result)
    return new.train(net.training)


def _preprocessing(saved: Preprocessing, net: Network, result: Transferred) -> Preprocessing:
    """The inputs are scaled as before. A new output has classes, or a scale, of its own."""
    before, after = net.config.wiring, result.config.wiring
    by_layer = {index: saved.of_output(position) for position, index in enumerate(before.outputs)}
    blank = Preprocessing.model_construct()
    outputs = [by_layer.get(result.kept.get(index, -1), blank) for index in after.outputs]
    return Preprocessing.joined(list(map(saved.of_input, range(before.input_count))), outputs)
