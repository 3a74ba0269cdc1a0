"""Which column is the label, which the weight, and which are features."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tinygnn.io import columns
from tinygnn.io.columns import Column
from tinygnn.io.numerals import is_numeric, numbers
from tinygnn.io.roles import Ends
from tinygnn.io.tables import Table
from tinygnn.io.writing import FilePath

LEVELS = ("graph", "node", "edge")
LABEL_NAMES = ("label", "labels", "class", "y", "target", "category", "sign", "rating", ":label")


@dataclass(frozen=True)
class Attributes:
    """The columns `names` of a table. Item i is in row `rows[i]`, or in none if that is -1."""

    table: Table
    names: list[str]
    rows: np.ndarray

    @classmethod
    def of(cls, path: FilePath, cells: Mapping[str, Any], count: int) -> Attributes:
        """Columns of `count` cells each, in the order of their names."""
        names = sorted(cells, key=columns.natural_order)
        return cls(Table(path, {name: cells[name] for name in names}), names, np.arange(count))

    def find(self, key: str | int) -> str | None:
        """The column with this name, or else with this number from 1, if it is one of `names`."""
        name = self.table.find(key)
        return name if name in self.names else None

    def without(self, *keys: str) -> Attributes:
        unwanted = set(map(self.find, keys))
        return replace(self, names=[name for name in self.names if name not in unwanted])

    def read(self, column: Column) -> np.ndarray:
        """float32, unless that would blur the values, as it does times in seconds."""
        values = columns.take(column.read(self.table), self.rows)
        if values.dtype.kind != "f":
            return values
        given = values[~np.isnan(values)]
        is_blurred = given.size and 0 < np.ptp(given) < 1e-3 * abs(given).max()
        return values if is_blurred else values.astype(np.float32)


@dataclass(frozen=True)
class Schema:
    """Which column means what. A saved model keeps this, to read new files the same way.

    features, edge_features   the columns that become x, and `edge_attr`
    weight, weight_decimal    the column of edge weights, and its decimal mark
    label, level              the column to predict, and whose it is: "node", "edge" or "graph"
    ends                      the columns where the edges of an edge list start and end
    filled                    the share of nodes with each feature
    left_out                  the columns that are not features, and why
    """

    features: list[Column] = field(default_factory=list)
    edge_features: list[Column] = field(default_factory=list)
    weight: str | None = None
    label: Column | None = None
    level: str | None = None
    ends: Ends | None = None
    weight_decimal: str | None = None
    filled: dict[str, float] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Schema:
        """The schema whose `dataclasses.asdict` is `fields`."""
        lists: Any = {
            key: [Column(**c) for c in fields[key]] for key in ("features", "edge_features")
        }
        label = fields["label"] and Column(**fields["label"])
        ends = fields.get("ends") and Ends(**fields["ends"])
        return cls(**{**fields, **lists, "label": label, "ends": ends})


def usual_label(level: str, each: Attributes, is_asked: bool) -> str | None:
    """The column that is the label if none is named. `is_asked`: the user expects one here."""
    table = each.table
    usable = [c.name for c in columns.feature_columns(table, each.names) if len(c.classes) != 1]
    usual = [name for name in LABEL_NAMES if name != "y" or not table.find("x")]  # no position
    if named := next((name for name in map(table.find, usual) if name in usable), None):
        return named
    if not usable:
        return None
    if level != "edge":
        words = [] if table.has_header else [n for n in usable if not is_numeric(table, n)]
        return usable[-1] if len(usable) == 1 or words == usable[-1:] else None
    if table.has_header and len(usable) > 1:
        return None
    # An edge's only or third column is its label if it cannot be a weight: words, or signs.
    first = usable[0]
    is_label = is_asked or not is_numeric(table, first) or (numbers(table, first) < 0).any()
    return first if is_label else None


def usual_weight(edges: Attributes) -> str | None:
    """The column "weight", or without a header the third, unless it holds times or signs."""
    if edges.table.has_header:
        return edges.find("weight")
    if not edges.names or not is_numeric(edges.table, edges.names[0]):
        return None
    values = numbers(edges.table, edges.names[0])
    return None if (values > 1e8).all() or (values < 0).any() else edges.names[0]
