"""The rows of a collection whose codes are nearest to a query's."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from dl4py.data.coding import encode
from dl4py.errors import ConfigError, suggest
from dl4py.nn import Network

METRICS = ("euclidean", "cosine")
ROWS_PER_TILE = 16384
VALUES_AT_ONCE = 2**21
ROWS_PER_GROUP = 16


class Neighbors(NamedTuple):
    """Both are [queries, k], nearest first."""

    indices: Tensor
    distances: Tensor


def search(
    net: Network,
    queries: Any,
    collection: Any,
    k: int = 10,
    metric: str = "euclidean",
    *,
    layer: int | None = None,
) -> Neighbors:
    """For each raw row of `queries`, the `k` nearest of `collection`, or all if it has fewer.

    Every pair is compared, a tile at a time. The cosine distance is 1 minus the similarity.
    """
    return nearest_rows(encode(net, queries, layer), encode(net, collection, layer), k, metric)


def nearest_rows(
    queries: Tensor, collection: Tensor, k: int = 10, metric: str = "euclidean"
) -> Neighbors:
    """`search` among codes that are already computed."""
    if metric not in METRICS:
        raise ConfigError(f"There is no metric {metric}; {suggest(metric, METRICS)}")
    if k < 1:
        raise ConfigError(f"k is {k}; ask for at least 1 row")
    k = min(k, len(collection))
    # Ranking by products cancels digits, which float64 and a central origin leave enough of.
    queries, collection = queries.flatten(1).double(), collection.flatten(1).double()
    if metric == "cosine":
        queries, collection = F.normalize(queries, eps=1e-300), F.normalize(collection, eps=1e-300)
        offsets = collection.new_zeros(len(collection))
    else:
        center = collection.mean(0)
        queries, collection = queries - center, collection - center
        offsets = collection.square().sum(1) / 2

    def among_all(block: Tensor) -> tuple[Tensor, Tensor]:
        indices = _lowest(block, collection, offsets, k)
        if metric == "cosine":
            distances = (1 - (collection[indices] * block[:, None]).sum(2)).clamp(0, 2)
        else:
            distances = (collection[indices] - block[:, None]).norm(dim=2)
        distances, order = distances.sort(dim=1, stable=True)
        return indices.gather(1, order), distances

    values_per_query = max(min(ROWS_PER_TILE, len(collection)), k * collection.shape[1])
    blocks = queries.split(max(1, VALUES_AT_ONCE // values_per_query))
    return Neighbors(*(torch.cat(parts) for parts in zip(*map(among_all, blocks), strict=True)))


def _lowest(queries: Tensor, collection: Tensor, offsets: Tensor, k: int) -> Tensor:
    """For each query, in rising order of index, the k rows with the least offset - query·row."""
    scores = queries[:, :0]
    indices = scores.long()
    for first in range(0, len(collection), ROWS_PER_TILE):
        tile = slice(first, first + ROWS_PER_TILE)
        keys = offsets[tile].addmm(queries, collection[tile].T, alpha=-1)
        best, where = _least(keys, min(k, keys.shape[1]))
        scores, indices = torch.cat([scores, best], 1), torch.cat([indices, where + first], 1)
        scores, kept = scores.topk(min(k, scores.shape[1]), largest=False)
        indices = indices.gather(1, kept)
    return indices.sort().values


def _least(keys: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """As `topk`, which is slow. The k least keys lie in the k groups whose own least are least."""
    count, groups = keys.shape[1], keys.shape[1] // ROWS_PER_GROUP
    if groups < 4 * k:
        return keys.topk(k, largest=False)
    grouped = groups * ROWS_PER_GROUP
    floors = keys[:, :grouped].unflatten(1, (-1, groups)).amin(1)
    members = floors.topk(k, largest=False).indices[..., None] + torch.arange(0, grouped, groups)
    places = torch.cat([members.flatten(1), torch.arange(grouped, count).expand(len(keys), -1)], 1)
    values, chosen = keys.gather(1, places).topk(k, largest=False)
    return values, places.gather(1, chosen)
