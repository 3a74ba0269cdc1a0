"""`check_layer`: the order of the checks, and which findings explain which."""

from typing import NamedTuple

from tinygnn.course.checks import gat, gin, matching, properties
from tinygnn.course.checks.equations import EQUATIONS, MISSING, UNWANTED
from tinygnn.course.checks.matching import VAGUE
from tinygnn.course.checks.probe import Layer, Probe, borrow
from tinygnn.course.checks.report import CheckError, CheckReport, Mistake
from tinygnn.models import layer_names
from tinygnn.nn import Module


class _Wanted(NamedTuple):
    like: str
    heads: int | None
    train_eps: bool | None


def check_layer(
    layer: Layer,
    like: str | None = None,
    *,
    in_channels: int | None = None,
    heads: int | None = None,
    train_eps: bool | None = None,
    raise_exception: bool = True,
) -> CheckReport:
    """Run `layer(x, graph)` with fixed weights on small graphs, and name what is wrong with it.

    Any layer must be finite at isolated nodes, deterministic in evaluation, equivariant, blind to
    the rest of its batch and differentiable, and must not run its edges backwards. With `like`, it
    must also compute that layer, however its parameters are named and shaped: "gcn", "gcn-mean",
    "sage", "sage-max", "gat", "gat-no-loops", "gin" or "gin-0". The layer is left as it was.

    `in_channels` is found by trial if not given. `heads` matters only to a GAT with one channel in
    each head. `train_eps=True` requires GIN to learn its epsilon.

    >>> from tinygnn import nn
    >>> check_layer(nn.GCNConv(3, 2), like="gcn")
    GCNConv passes.
    >>> check_layer(nn.GCNConv(3, 2, add_self_loops=False), "gcn", raise_exception=False).names
    ['self-loops missing']
    """
    if isinstance(layer, type) or not callable(layer):
        raise TypeError(f"check_layer takes a layer, such as MyLayer(4, 3), not {layer!r}")
    if like is not None:
        like = layer_names().get(like, like)
        like, train_eps = ("gin", False) if like == "gin-0" else (like, train_eps)
        if like not in EQUATIONS:
            known = ", ".join([*EQUATIONS, "gin-0"])
            raise ValueError(f"like must be None or one of {known}, not {like!r}")
    if like in ("gat", "gat-no-loops") and not isinstance(layer, Module):
        raise TypeError("to check attention, pass an nn.Module: a function hides its parameters")
    if in_channels is not None and in_channels < 1:
        raise ValueError(f"in_channels must be at least 1, not {in_channels}")
    wanted = _Wanted(like, heads, train_eps) if like else None
    with borrow(layer) as probe:
        if broken := properties.runs(probe, in_channels):
            mistakes = [broken]
        elif noisy := properties.deterministic(probe):
            with properties.dropping_nothing():  # if noise remains, nothing more can be measured
                more = [] if properties.deterministic(probe) else _mistakes(probe, wanted)
            mistakes = [noisy, *more]
        else:
            mistakes = _mistakes(probe, wanted)
    report = CheckReport(getattr(layer, "__name__", type(layer).__name__), mistakes, probe.notes)
    if raise_exception and not report:
        raise CheckError(report)
    return report


def _mistakes(probe: Probe, wanted: _Wanted | None) -> list[Mistake]:
    probe.inject_lively()
    broken = properties.finite(probe)
    if broken and broken.name != properties.ISOLATED:  # the other checks need its outputs
        return [broken]
    order = properties.equivariant(probe)
    leak = None if order else properties.independent(probe)  # a batch renumbers the nodes
    backwards, cut = properties.follows_edges(probe), properties.differentiable(probe)

    specific: list[Mistake] = []
    if wanted and not order:
        specific += filter(None, _equation(probe, wanted, sound=not (leak or cut or backwards)))
    if any(found.name == "softmax over all edges" for found in specific):
        leak = None
    elif leak:  # it garbles whatever was read off pairs of nodes, side by side in one graph
        specific = []
    if backwards:
        specific = [found for found in specific if found.name not in VAGUE]
    first_of_each: dict[str, Mistake] = {}
    for found in filter(None, [*specific, order, leak, backwards, broken, cut]):
        first_of_each.setdefault(found.name, found)
    return list(first_of_each.values())


def _equation(probe: Probe, wanted: _Wanted, sound: bool) -> list[Mistake | None]:
    like, equation = wanted.like, EQUATIONS[wanted.like]
    if deaf := matching.uses_neighbours(probe):
        return [deaf]
    if like == "gin":
        learnt = gin.learnt_epsilon(probe)
        return [
            matching.match(probe, equation, gin.own_weight(probe)),
            gin.counts_itself_once(probe, learnt),
            gin.trains_epsilon(probe, learnt, wanted.train_eps),
            gin.bends(probe),
        ]
    # A bias may be added before the neighbours are combined or after. At 0, the two are the same.
    with probe.zeroed(probe.biases()):
        if like.startswith("gcn"):
            return [matching.match(probe, equation)]
        if like.startswith("sage"):
            return [matching.match(probe, equation), matching.keeps_self_apart(probe)]
        with probe.zeroed(gat.scoring_parameters(probe)):
            wrong = gat.exponentiates(probe) or matching.match(probe, equation)
        if wrong and wrong.name in VAGUE:
            return [gat.sums_to_one(probe) or wrong]
        if not sound or (wrong and wrong.name not in (MISSING[0], UNWANTED[0])):
            return [wrong]
        has_loops = (like == "gat") == (wrong is None)
        return [wrong, gat.scores(probe, has_loops, wanted.heads)]
