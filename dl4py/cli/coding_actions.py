"""What the commands of `dl4py.cli.coding` read and write. Each is the function of its name."""

import csv
import io
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dl4py.data import coding, sampling
from dl4py.data.known import known_data_set
from dl4py.data.normalizers import revert
from dl4py.data.prediction_table import as_text
from dl4py.data.preparation import UNPROCESSED, prepare_features
from dl4py.data.rows import Rows
from dl4py.data.settings import DataSettings
from dl4py.data.sources import rows_to_predict, table_rows
from dl4py.errors import ConfigError, notice
from dl4py.evaluation import pictures
from dl4py.evaluation.likelihood import log_likelihood
from dl4py.evaluation.search import search as search_by_code
from dl4py.formats.files import atomic_write, existing_file
from dl4py.nn import Network

IMAGES_SHOWN = 100
QUERIES_SHOWN = 20
LINES_AT_ONCE = 256


def encode(net: Network, options: Namespace) -> None:
    codes = coding.encode(net, _rows(net, options), options.layer)
    _write_rows(
        options, [f"code_{column}" for column in range(codes.shape[1])], codes, options.shape
    )


def decode(net: Network, options: Namespace) -> None:
    rows = coding.decode(net, table_rows(existing_file(options.codes)), options.layer)
    _write_rows(options, _feature_names(net, rows), rows, _shape(net, options))


def reconstruct(net: Network, options: Namespace) -> None:
    rows = _rows(net, options)
    copies = coding.reconstruct(net, rows, options.layer)
    if _wants_picture(options):
        picture = pictures.comparison(_in_model_order(net, rows), copies, _shape(net, options))
        pictures.write_png(picture, options.out)
    else:
        errors = coding.reconstruction_error(net, rows, options.layer, scaled=options.scaled)
        _write_table(options.out, ["squared_error", *_feature_names(net, copies)], errors, copies)


def sample(net: Network, options: Namespace) -> None:
    means = _wants_picture(options) if options.means is None else options.means
    rows = sampling.sample(net, options.count, steps=options.steps, seed=options.seed, means=means)
    _write_rows(options, _feature_names(net, rows), rows, _shape(net, options))


def search(net: Network, options: Namespace) -> None:
    queries = _rows(net, options, QUERIES_SHOWN)
    split = options.collection_split or ("train" if known_data_set(options.collection) else None)
    collection = _read(net, options.collection, split, options)
    found = search_by_code(net, queries, collection, options.k, options.metric, layer=options.layer)
    count, k = found.indices.shape
    if _wants_picture(options):
        results = _in_model_order(net, collection.take(found.indices.flatten().numpy()))
        lines = [_in_model_order(net, queries)[:, None], results.unflatten(0, (count, k))]
        picture = pictures.grid(torch.cat(lines, 1).flatten(0, 1), _shape(net, options), k + 1)
        pictures.write_png(picture, options.out)
    else:
        places = torch.cartesian_prod(torch.arange(count), torch.arange(1, k + 1))
        columns = (places, found.indices.flatten(), found.distances.flatten().to(net.dtype))
        _write_table(options.out, ["query", "rank", "row", "distance"], *columns)


def likelihood(net: Network, options: Namespace) -> None:
    settings = ("method", "chains", "steps", "seed", "binarize")
    result = log_likelihood(
        net, _rows(net, options), **{name: getattr(options, name) for name in settings}
    )
    if len(net.layers) > 1:
        notice("This is the likelihood under layers[0] alone.")
    spread = f" ± {result.standard_error:.3f}" if result.method == "ais" else ""
    print(f"Mean log-likelihood: {result.mean:.3f}{spread} nats ({result.method})")
    print(f"log Z: {result.log_partition:.3f}")


def _rows(net: Network, options: Namespace, shown: int = IMAGES_SHOWN) -> Rows:
    rows, first = _read(net, options.rows, options.split, options), options.first
    if first is None and _wants_picture(options) and len(rows) > shown:
        notice(f"The picture shows the first {shown} of {len(rows):,} rows; --first changes that.")
        first = shown
    return rows.take(slice(first))


def _read(net: Network, source: str, split: str | None, options: Namespace) -> Rows:
    load = known_data_set(source)
    if split is None:
        written = {"source": source, "label": options.label, "header": options.header}
        return rows_to_predict(DataSettings.of(written), net.preprocessing)
    rows: Rows | None = getattr(load(), split) if load else None
    if rows is None:
        raise ConfigError(f"{source} has no {split} rows of its own; leave out the split")
    return rows


def _in_model_order(net: Network, rows: Rows) -> Tensor:
    return revert((net.preprocessing or UNPROCESSED).features, prepare_features(net, rows))


def _feature_names(net: Network, rows: Tensor) -> Sequence[str]:
    names = (net.preprocessing or UNPROCESSED).input_names
    return names or [f"feature_{column}" for column in range(rows.shape[1])]


def _shape(net: Network, options: Namespace) -> pictures.Shape | None:
    """An image's channels are shown one above the other."""
    known = (net.preprocessing or UNPROCESSED).image_shape
    return options.shape or ((known[0] * known[1], known[2]) if known else None)


def _wants_picture(options: Namespace) -> bool:
    out = getattr(options, "out", None)
    return out is not None and out.suffix.lower() == ".png"


def _write_rows(
    options: Namespace, header: Sequence[str], rows: Tensor, shape: pictures.Shape | None
) -> None:
    if _wants_picture(options):
        pictures.write_png(pictures.grid(rows, shape), options.out)
    else:
        _write_table(options.out, header, rows)


def _write_table(out: Path | None, header: Sequence[str], *columns: Tensor) -> None:
    heading = io.StringIO()
    csv.writer(heading, lineterminator="\n").writerow(map(as_text, header))
    lines = chain([heading.getvalue()], _lines(columns))
    if out is None:
        sys.stdout.writelines(lines)
    else:
        with atomic_write(out) as file:
            file.writelines(line.encode() for line in lines)


def _lines(columns: Sequence[Tensor]) -> Iterator[str]:
    for parts in zip(*(column.split(LINES_AT_ONCE) for column in columns), strict=True):
        # numpy prints the shortest digits that read back to the same number.
        cells = np.column_stack([part.numpy().astype(str) for part in parts])
        yield from (",".join(row) + "\n" for row in cells.tolist())
