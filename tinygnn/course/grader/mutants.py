"""Wrong variants of a solution: each differs from it by one slip that a student might make."""

import ast
import copy
from collections.abc import Iterator
from os.path import commonprefix
from typing import Any, NamedTuple

from tinygnn.course.grader.assignment import ID, SOLUTION, Answers, Assignment, bound

CONTEXT = 25  # characters that are shown on each side of a change
OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
_CONFUSED = [
    "source target",
    "senders receivers",
    "in_degree out_degree",
    "sum mean max",
    "min max",
    "minimum maximum",
    "argmin argmax",
    "zeros ones",
    "zeros_like ones_like",
    "any all",
    "left right",
    "relu tanh",
    "leaky_relu relu",
    "sigmoid tanh",
    "log log2",
    "round int",
]
WORDS: dict[str, list[str]] = {}
for _group in map(str.split, _CONFUSED):
    for _word in _group:
        WORDS.setdefault(_word, []).extend(other for other in _group if other != _word)


class Mutant(NamedTuple):
    line: int
    change: str  # "answer: before -> after", which stays the same when other lines move
    statement: int  # the number of the top-level statement that it replaces
    code: str


def mutants(assignment: Assignment) -> list[Mutant]:
    regions = [region for region in assignment.regions if region.kind == SOLUTION]
    found: list[Mutant] = []
    for index, (statement, step) in enumerate(zip(assignment.statements, assignment.steps)):
        if not isinstance(step, Answers) or ID in step.names:
            continue
        seen, name = {ast.unparse(statement)}, ", ".join(bound(statement))
        for parent, field, at, node, scope in _places(statement, statement):
            if not any(region.first < node.lineno < region.last for region in regions):
                continue
            for variant in _variants(node, scope):
                if isinstance(parent, ast.Call) and field == "func" and _is_bare(node, variant):
                    continue
                _put(parent, field, at, variant)
                code = ast.unparse(statement)
                _put(parent, field, at, node)
                if code not in seen:
                    seen.add(code)
                    change = f"{name}: {_change(parent, field, at, node, variant)}"
                    repeats = sum(other.change.split("  (again")[0] == change for other in found)
                    change += f"  (again, {repeats + 1})" if repeats else ""
                    found.append(Mutant(node.lineno, change, index, code))
    return found


def _is_bare(function: ast.AST, variant: ast.AST) -> bool:
    """Whether x.f(...) became x(...), which is no slip."""
    return isinstance(function, ast.Attribute) and variant is function.value


def _places(parent: ast.AST, scope: ast.AST) -> Iterator[tuple[Any, str, int | None, Any, Any]]:
    """(parent, field, position, node, enclosing function) of all nodes but those of a message."""
    scope = parent if isinstance(parent, ast.FunctionDef) else scope
    for field, value in ast.iter_fields(parent):
        for at, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(node, ast.expr | ast.stmt):
                yield parent, field, at, node, scope
            if isinstance(node, ast.AST) and not isinstance(node, ast.Raise | ast.JoinedStr):
                yield from _places(node, scope)


def _put(parent: ast.AST, field: str, at: int | None, node: ast.AST) -> None:
    if at is None:
        setattr(parent, field, node)
    else:
        getattr(parent, field)[at] = node


def _change(parent: ast.AST, field: str, at: int | None, node: ast.AST, variant: ast.AST) -> str:
    """A lone name or number is shown with what surrounds it."""
    is_small = isinstance(node, ast.Constant | ast.Name | ast.Attribute)
    texts = []
    for each in variant, node:
        _put(parent, field, at, each)
        text = ast.unparse(parent if is_small and not isinstance(parent, ast.stmt) else each)
        texts.append(text.strip().split("\n")[0])
    same_start, same_end = (len(commonprefix([t[::way] for t in texts])) for way in (1, -1))
    same_end = min(same_end, min(map(len, texts)) - same_start)
    start, end = (size - CONTEXT if size > CONTEXT + 10 else 0 for size in (same_start, same_end))
    after, before = (
        "..." * (start > 0) + t[start : len(t) - end] + "..." * (end > 0) for t in texts
    )
    return f"{before} -> {after}"


def _with(node: Any, **fields: Any) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _swapped(items: list[Any]) -> Iterator[list[Any]]:
    for i in range(len(items) - 1):
        yield [*items[:i], items[i + 1], items[i], *items[i + 2 :]]


def _variants(node: Any, scope: Any) -> Iterator[ast.AST]:
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (_with(node, op=other()) for other in OPERATORS.get(type(node.op), []))
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            if not isinstance(op, ast.Add | ast.Mult | ast.BitAnd | ast.BitOr):
                yield _with(node, left=right, right=left)
        case ast.BoolOp(_, values):
            yield from (_with(node, values=[v for v in values if v is not gone]) for gone in values)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.Compare(_, ops, _):
            for i, comparison in enumerate(ops):
                for other in OPERATORS.get(type(comparison), []):
                    yield _with(node, ops=[*ops[:i], other(), *ops[i + 1 :]])
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.parse(str(value + by), mode="eval").body for by in (1, -1))
        case ast.Constant(float(value)):
            yield from map(ast.Constant, [2 * value, value / 2] if value else [1.0])
        case ast.Constant(str(word)):
            yield from map(ast.Constant, WORDS.get(word, []))
        case ast.Name(word):
            yield from (_with(node, id=other) for other in WORDS.get(word, []))
            if isinstance(scope, ast.FunctionDef):  # an argument that is ignored for its default
                defaults = zip(scope.args.args[::-1], scope.args.defaults[::-1])
                yield from (default for argument, default in defaults if argument.arg == word)
        case ast.Attribute(value, word):
            yield from (_with(node, attr=other) for other in WORDS.get(word, []))
            if word == "T":
                yield value
        case ast.Call(function, arguments, keywords):
            if not ast.unparse(function).endswith("record"):  # whose pairs have no order
                yield from (_with(node, args=other) for other in _swapped(arguments))
            for gone in keywords:
                yield _with(node, keywords=[each for each in keywords if each is not gone])
            if len(arguments) > 1:
                yield _with(node, args=arguments[:-1])
            if arguments and not isinstance(arguments[0], ast.Starred):
                yield arguments[0]  # the call is forgotten
            if isinstance(function, ast.Attribute):
                yield function.value
        case ast.Return(ast.Tuple(parts) as whole):
            yield from (_with(node, value=_with(whole, elts=other)) for other in _swapped(parts))
        case ast.Expr(ast.Call()) | ast.AugAssign() | ast.Assign() | ast.If() | ast.Continue():
            yield ast.Pass()
