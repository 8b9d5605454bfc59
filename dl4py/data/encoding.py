"""From a table's columns to a network's inputs: categories, and cells that are empty."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from dl4py.config.preprocessing import Column, MinMax, Normalizer, Standardize
from dl4py.data.matching import Matcher, some
from dl4py.data.rows import Rows, rows_in_slab, slabs
from dl4py.data.tables.table import column_called
from dl4py.errors import ConfigError, notice

_UNSEEN = -1


def fit_columns(rows: Rows, vocabulary: int | None = None) -> tuple[Column, ...] | None:
    """The categories that the training rows have, sorted, and the means that fill their gaps.

    For an embedding with a `vocabulary`, categories become indices, and a gap has no mean.
    """
    if rows.columns is None:
        return None
    sums = sum(slab.nansum(0) for slab in slabs(rows.x))
    means = (sums / (len(rows) - _gaps(rows.x))).tolist()
    fitted = []
    for index, column in enumerate(rows.columns):
        if column.one_hot:
            codes = rows.x[:, index].long().unique().tolist()
            column = column.but(one_hot=tuple(sorted(column.one_hot[code] for code in codes)))
            column = _as_tokens(rows, column, vocabulary) if vocabulary else column
        elif vocabulary:
            column = column.but(fill=None)
        elif column.fill is not None:
            if means[index] != means[index]:
                raise ConfigError(
                    f"{rows.source}, {column_called(column.name, index)} is empty in every "
                    "training row; name it in data.ignore"
                )
            column = column.but(fill=means[index])
        fitted.append(column)
    return tuple(fitted)


def _as_tokens(rows: Rows, column: Column, vocabulary: int) -> Column:
    count = len(column.one_hot)
    if count >= vocabulary:
        raise ConfigError(
            f"{rows.source} has {count:,} different tokens, and those it lacks need an index too; "
            f"raise the embedding's nIn to {count + 1}"
        )
    return column.but(one_hot=(), integer=column.one_hot)


def _gaps(x: Tensor) -> Tensor:
    return sum((slab.isnan().sum(0) for slab in slabs(x)), torch.zeros((), dtype=torch.long))


def describe_categories(columns: Sequence[Column]) -> str:
    counts = [
        f"{(column.name or f'feature {index}')[:30]}: {column.width}"
        for index, column in enumerate(columns)
        if column.one_hot
    ]
    return f"each category is one ({some(counts)})" if counts else ""


def leave_categories_unscaled(normalizer: Normalizer, columns: Sequence[Column]) -> Normalizer:
    """Scaled by its own spread, a rare or unseen category would become a huge input."""
    is_flag = [bool(column.one_hot) for column in columns for _ in range(column.width)]

    def with_flags(statistic: tuple[float, ...], value: float) -> tuple[float, ...]:
        return tuple(value if flag else own for flag, own in zip(is_flag, statistic, strict=True))

    if isinstance(normalizer, Standardize):
        mean, std = with_flags(normalizer.mean, 0.0), with_flags(normalizer.std, 1.0)
        return normalizer.but(mean=mean, std=std)
    assert isinstance(normalizer, MinMax)
    return normalizer.but(min=with_flags(normalizer.min, 0.0), max=with_flags(normalizer.max, 1.0))


class Encoder:
    """Turns the rows of one table into the inputs that `columns` describe."""

    def __init__(self, rows: Rows, columns: Sequence[Column]) -> None:
        assert rows.columns is not None
        self.rows, self.columns, self._own = rows, columns, rows.columns
        self.width = sum(column.width for column in columns)
        self._fills = torch.tensor(
            [torch.nan if column.fill is None else column.fill for column in columns],
            dtype=torch.float64,
        )
        # For each categorical column, the model's index of each of the table's values.
        self._indices: dict[int, Tensor] = {}
        for position, (own, column) in enumerate(zip(rows.columns, columns, strict=True)):
            if column.categories:
                found = map(Matcher(column.categories).index, own.categories)
                indices = [_UNSEEN if index is None else index for index in found]
                self._indices[position] = torch.tensor(indices)

    def __iter__(self) -> Iterator[Tensor]:
        for slab in self.rows.x.split(rows_in_slab(self.width)):
            filled = torch.where(slab.isnan(), self._fills, slab)
            parts, done = [], 0
            for position in self._indices:
                parts += [filled[:, done:position], self._inputs(position, slab).double()]
                done = position + 1
            yield torch.cat([*parts, filled[:, done:]], dim=1) if parts else filled

    def _index(self, position: int, x: Tensor) -> Tensor:
        return self._indices[position][x[:, position].long()]

    def _inputs(self, position: int, x: Tensor) -> Tensor:
        column, index = self.columns[position], self._index(position, x)[:, None]
        if column.integer:
            return index.where(index != _UNSEEN, len(column.integer))
        kept = [i for i, name in enumerate(column.categories) if name not in column.drop]
        return index == torch.tensor(kept)

    def mention_repairs(self) -> None:
        x, source = self.rows.x, self.rows.source
        gaps = [
            f"{(column.name or f'feature {position}')[:30]}: {count}"
            for position, (column, count) in enumerate(
                zip(self.columns, _gaps(x).tolist(), strict=True)
            )
            if count
        ]
        if gaps:
            notice(f"{source}: missing numbers become the training rows' mean ({some(gaps)}).")
        for position in self._indices:
            codes = x[self._index(position, x) == _UNSEEN, position].long()
            if len(codes):
                unseen = [repr(self._own[position].categories[i]) for i in codes.unique().tolist()]
                notice(
                    f"{source}, {column_called(self.columns[position].name, position)}: training "
                    f"never saw {some(unseen, 3)} ({len(codes)} of {len(x)} rows), "
                    "which counts as none of the categories."
                )
