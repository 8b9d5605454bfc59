"""How well a pretrainable layer models its input: figures for each epoch, and the likelihood."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from dl4py.data.normalizers import slabs
from dl4py.data.prediction import raw_rows
from dl4py.data.preparation import prepare_features
from dl4py.data.rows import from_arrays
from dl4py.errors import ConfigError, suggest
from dl4py.evaluation.partition import annealed_log_partition, exact_log_partition, state_count
from dl4py.nn import RBM, Layer, Network
from dl4py.nn.network import inference
from dl4py.nn.rbm import UNITS

METHODS = ("auto", "exact", "ais")
MOST_STATES_BY_DEFAULT = 2**20
MOST_STATES = 2**30
# The figures take a dozen arrays as large as the layer's output.
MONITORED_AT_ONCE = 200


class Likelihood(NamedTuple):
    """In nats."""

    mean: float
    """log p(v), averaged over the rows."""
    standard_error: float
    """That of the estimated log Z, which shifts all rows alike; 0 when exact."""
    log_partition: float
    method: str


def monitor(layer: Layer, v: Tensor) -> dict[str, float]:
    """Figures for a layer on rows of its own input. The same rows always give the same figures.

    `reconstruction_error` is summed over features and averaged over rows. An RBM adds its mean
    `free_energy` and `pseudo_likelihood`, where its units define them.
    """
    generator = torch.Generator().manual_seed(0)
    totals: dict[str, float] = {}
    with inference(layer):
        for part in v.split(MONITORED_AT_ONCE):
            for name, by_row in _figures(layer, part, generator).items():
                totals[name] = totals.get(name, 0.0) + float(by_row.sum())
    return {name: total / len(v) for name, total in totals.items()}


def _figures(layer: Any, v: Tensor, generator: torch.Generator) -> dict[str, Tensor]:
    if not (isinstance(layer, RBM) and layer.has_energy):
        return {"reconstruction_error": (layer.reconstruct(v) - v).square().sum(1)}
    z = layer.hidden_input(v)
    figures = {
        "reconstruction_error": (layer.visible_mean(layer.activation(z)) - v).square().sum(1),
        "free_energy": layer.free_energy(v, z),
    }
    if layer.config.visible_unit == "BINARY":
        # One flipped unit stands for all of its row, as in scikit-learn's `score_samples`.
        units = torch.randint(v.shape[1], (len(v), 1), generator=generator, device="cpu")
        units = units.to(v.device)
        change = 1 - 2 * v.gather(1, units)
        flipped_z = z.addcmul(change, layer.weight.index_select(1, units[:, 0]).T)
        flipped_energy = layer.free_energy(v.scatter_add(1, units, change), flipped_z)
        rise = flipped_energy - figures["free_energy"]
        figures["pseudo_likelihood"] = v.shape[1] * F.logsigmoid(rise)
    return figures


@torch.no_grad()
def log_likelihood(
    rbm: RBM | Network,
    v: Any,
    *,
    method: str = "auto",
    chains: int = 100,
    steps: int = 10_000,
    seed: int = 0,
    binarize: bool = False,
) -> Likelihood:
    """The mean log-probability of rows under an RBM; with Gaussian visible units, a log-density.

    Args:
        rbm: An RBM layer, or a network whose first layer is one.
        v: For a layer, its input. For a network, raw rows, whose scaled values are scored.
        method: "exact" sums over all states of one side, and "ais" is annealed importance
            sampling. "auto" is exact up to 2²⁰ states.
        chains, steps, seed: How many annealing runs, of how many Gibbs steps, from which seed.
        binarize: Round the values to 0 or 1, at one half.
    """
    if isinstance(rbm, Network):
        v = prepare_features(rbm, raw_rows(rbm, v))
        rbm = _first_rbm(rbm)
    v = from_arrays("v", v).x.to(rbm.weight)
    v = (v > 0.5).to(v) if binarize else v
    _check_units(rbm, v)
    method = _chosen(method, state_count(rbm))
    if method == "exact":
        log_partition, error = exact_log_partition(rbm), 0.0
    else:
        log_partition, error = annealed_log_partition(rbm, v, chains, steps, seed)
    mean = sum(float(_log_weight(rbm, part).sum()) for part in slabs(v)) / len(v) - log_partition
    return Likelihood(mean, error, log_partition, method)


def _log_weight(rbm: RBM, v: Tensor) -> Tensor:
    """log p(v) + log Z. Beside Z, a Gaussian unit's states are weighted by N(0, 1)."""
    log_weight = -rbm.free_energy(v).cpu().double()
    if UNITS[rbm.config.visible_unit] is UNITS["GAUSSIAN"]:
        log_weight += float(rbm.visible_bias.square().sum() - v.shape[1] * math.log(math.tau)) / 2
    return log_weight


def _first_rbm(net: Network) -> RBM:
    if not isinstance(net.layers[0], RBM):
        raise ConfigError("The likelihood is that of an RBM, and layers[0] is none; reconstruct")
    return net.layers[0]


def _check_units(rbm: RBM, v: Tensor) -> None:
    units = {rbm.config.visible_unit, rbm.config.hidden_unit}
    if not rbm.has_energy or not units & {"BINARY", "SOFTMAX"}:
        raise ConfigError(
            "The likelihood needs BINARY or SOFTMAX units on one side, and those or GAUSSIAN "
            "on the other; use the reconstruction error"
        )
    if v.shape[1:] != (rbm.config.n_in,):
        raise ConfigError(f"v has shape {list(v.shape)}; give [rows, {rbm.config.n_in}]")
    if rbm.config.visible_unit in ("BINARY", "SOFTMAX") and not ((v == 0) | (v == 1)).all():
        raise ConfigError(
            f"{rbm.config.visible_unit} visible units give a probability to 0 and 1 only, and the "
            "rows hold other values; round them with binarize=True or --binarize"
        )
    if rbm.config.visible_unit == "SOFTMAX" and not (v.sum(1) == 1).all():
        raise ConfigError("SOFTMAX visible units take one-hot rows; give each row exactly one 1")


def _chosen(method: str, states: int) -> str:
    if method not in METHODS:
        raise ConfigError(f"There is no method {method}; {suggest(method, METHODS)}")
    if method == "exact" and states > MOST_STATES:
        raise ConfigError("An exact likelihood needs a side of at most 30 binary units; use ais")
    if method == "auto":
        return "exact" if states <= MOST_STATES_BY_DEFAULT else "ais"
    return method
