"""Which column plays which part: the one that a flag names, or one with a conventional name."""

from __future__ import annotations

from dataclasses import dataclass

from tinygnn.io.tables import Table

NAMES = {
    "relation": ("relation", "predicate", "rel", "edge_type", ":type"),
    "smiles": ("smiles", "canonical_smiles", "isomeric_smiles"),
    "split": ("split",),
}


@dataclass(frozen=True)
class Roles:
    """What the user has said about the tables. A column is a name, or a number from 1."""

    source: str | None = None
    target: str | None = None
    relation: str | None = None
    smiles: str | None = None
    id: str | None = None
    bipartite: bool | None = None
    decimal: str | None = None
    header: bool | None = None

    def column(self, table: Table, role: str) -> str | None:
        """The column that was given for `role`, or else the one with a name from `NAMES`."""
        if (given := getattr(self, role, None)) is not None:
            return table.column(given)
        return next(filter(None, map(table.find, NAMES.get(role, ()))), None)
