import dl4py
from dl4py.data import preparation
from dl4py.data.loading import load_parts
from dl4py.data.scaling import fit_preprocessing
from dl4py.data.settings import DataSettings
from dl4py.formats.yaml_text import parse_yaml


def network(inputs, outputs, loss="MCXENT"):
    activation = "softmax" if loss == "MCXENT" else "identity"
    layer = {"nIn": inputs, "nOut": outputs, "lossFunction": loss, "activation": activation}
    return {"seed": 1, "updater": "Adam", "layers": [{"type": "Output", **layer}]}


def written(*layers, more=""):
    """A network from layers in YAML."""
    settings = "seed: 1, updater: {type: Adam, learningRate: 0.02}"
    return parse_yaml(f"{{{settings}, layers: [{', '.join(layers)}], {more}}}", "the network")


def fitted(config, *data, **options):
    net = dl4py.translate(config)
    history = dl4py.fit(net, *data, enable_progress_bar=False, **options)
    return net, history


def prepared(config, **data):
    """The network, and what it would be given of each part of the data."""
    net, settings = dl4py.translate(config), DataSettings.of(data)
    parts = load_parts(settings, net)
    fit_preprocessing(net, [parts["train"]], settings.normalize, settings.scalings)
    given = {name: rows for name, rows in parts.items() if rows}
    return net, {name: preparation.prepared(net, rows).batch() for name, rows in given.items()}
