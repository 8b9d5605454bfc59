"""The network that a run starts from."""

import os

from dl4py.errors import ConfigError
from dl4py.formats.files import existing_file
from dl4py.formats.reading import Choices, Reading, Source, model_format_of, read_network
from dl4py.models.storage import FilePath, load_quietly
from dl4py.models.transfer import carried_over
from dl4py.nn import Network, translate


def open_network(source: Network | Source) -> Network:
    """The network to train: a saved model with its weights, or else a new one."""
    if isinstance(source, Network):
        return source
    if isinstance(source, str | os.PathLike) and model_format_of(existing_file(source)):
        return load_quietly(source)
    reading = read_network(source, Choices())
    return load_read(reading) if reading.model else translate(reading.config)


def load_read(reading: Reading, normalizer: FilePath | None = None) -> Network:
    """The saved model that was read, as its run file's `transfer` block leaves it."""
    assert reading.model
    net = load_quietly(reading.model, normalizer)
    return carried_over(net, reading.transfer) if reading.transfer else net


def take_weights(net: Network, path: FilePath, normalizer: FilePath | None = None) -> None:
    """Give a network a saved model's weights and history, and leave it its own settings."""
    saved = load_quietly(path, normalizer)
    if list(saved.config.pieces()) != list(net.config.pieces()):
        raise ConfigError(f"{path} has other layers or sizes than the network; make them the same")
    net.load_state_dict(saved.state_dict())
    net.preprocessing, net.progress = saved.preprocessing, saved.progress
    if _updaters(saved) != _updaters(net):
        net.progress.fine_tuning.slots.clear()
    net.progress.fine_tuning.rates.clear()


def _updaters(net: Network) -> list[object]:
    """What the running statistics depend on."""
    used = (
        getattr(layer, key, None)
        for layer in net.config.layers
        for key in ("updater", "bias_updater")
    )
    return [net.config.dl4j, *(updater and updater.type for updater in used)]
