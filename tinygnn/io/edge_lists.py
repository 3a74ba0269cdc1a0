"""From a table with a row for each edge to numbered nodes and edges."""

import logging
import unicodedata
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from tinygnn.io.columns import meaning
from tinygnn.io.kinds import kinds_of
from tinygnn.io.roles import ROW_NUMBERS, Ends, Question, Roles, named, plain
from tinygnn.io.schema import Attributes
from tinygnn.io.source import Source
from tinygnn.io.tables import NUMBER, Table


def from_edge_table(
    table: Table, directed: bool, roles: Roles, like: Ends | None = None, has_nodes: bool = False
) -> Source:
    """`like` is how a model's training file was read, which then holds for this one."""
    if like and not (roles.source or roles.target) and {like.source, like.target} <= {*table.names}:
        roles = replace(roles, source=like.source, target=like.target)
    names = roles.ends(table)
    ids, pairs = table.ids(*names)
    _check_ids(table, ids, pairs)
    if like is None:
        ends = kinds_of(table, names, ids, pairs, roles.bipartite, has_nodes)
    else:
        ends = replace(like, source=names[0], target=names[1])
    if any(ends.prefixes):
        (first, u), (second, v) = map(table.ids, names)
        pairs = np.vstack([u, v + len(first)])
        kinds = zip(ends.prefixes, (first.tolist(), second.tolist()))
        ids = np.array([f"{prefix}{key}" for prefix, keys in kinds for key in keys], object)

    others = [n for n in table.data_columns() if n not in names and plain(n) not in ROW_NUMBERS]
    if (kind := named(table, "type")) in others:  # Gephi says here which way each edge runs
        words = {word.lower() for word in table.distinct(kind)[0]}
        if words == {"directed", "undirected"}:
            raise ValueError(f"{table.path} mixes directed and undirected edges")
        if words in ({"directed"}, {"undirected"}):
            directed = directed or (like is None and "directed" in words)
            others.remove(kind)
    attributes = {"edge": Attributes(table, others, np.arange(len(table)))}
    ptr = np.array([0, len(ids)])
    return Source(ids, pairs, directed, [Path(table.path).name], ptr, attributes, ends)


def _check_ids(table: Table, ids: np.ndarray, pairs: np.ndarray) -> None:
    """Neither a header nor a slip of the hand may become a node."""
    if table.may_have_header and len(table):
        is_alone = (np.bincount(pairs.ravel())[pairs] == 1).all(axis=0)
        if is_alone[0] and not is_alone.all():
            row = table.delimiter.join(table.text(name)[0] for name in table.names)[:60]
            raise Question(
                f"{table.where(0)}: is {row!r} a header or an edge?", ["--header"], ["--no-header"]
            )
    if ids.dtype == object and len(ids) > 10:
        words = list(islice((i for i, name in enumerate(ids) if not NUMBER.fullmatch(name)), 2))
        if len(words) == 1 and (uses := pairs == words[0]).sum() == 1:
            raise ValueError(
                f"{table.where(int(uses.any(axis=0).argmax()))}: {ids[words[0]]!r} is the only id "
                "that is no number: correct it, or give that node a number"
            )
    if ids.dtype == object and (is_once := np.bincount(pairs.ravel()) == 1).any():
        _warn_of_respelt(table, ids, is_once)


def _warn_of_respelt(table: Table, ids: np.ndarray, is_once: np.ndarray) -> None:
    text = "\0".join(ids.tolist())  # as one text, since a call for each id would be slow
    bare = "".join(unicodedata.normalize("NFKC", text).casefold().split()).replace(".", "")
    if bare == text or len(set(bare.split("\0"))) == len(ids):
        return
    usual = {meaning(name): name for name in ids[~is_once].tolist()}
    if odd := next((name for name in ids[is_once].tolist() if meaning(name) in usual), None):
        message = "%s: %r, which occurs once, and %r are read as two nodes"
        logging.getLogger(__name__).warning(message, table.path, odd, usual[meaning(odd)])
