"""The page's steps after the last layer: readout, head, scores and loss."""

from tinygnn.trace import Answer, Trace
from tinygnn.trace.ending import first_node, head_table, is_for_nodes, readout_table
from tinygnn.trace.table import cut
from tinygnn.viz.page.nodes import MAX_LISTED, Drawn
from tinygnn.viz.page.tables import Data, table_data

PHASES = "head", "scores", "loss"


def readout_steps(trace: Trace, drawn: Drawn, kind: str, start: int, columns: int) -> list[Data]:
    """One step, with a table for each readout of the nodes on show; or none."""
    nodes, tables = drawn.of_type(kind), []
    for number, readout in enumerate(trace.readouts):
        if len(readout.batch) == drawn.counts[kind]:
            table = readout_table(trace, readout, start, nodes, MAX_LISTED)
            cut([table], columns)
            marks = [None if x.node is None else (nodes[x.node],) * 2 for x in table.lines]
            after = readout.rows.after
            source = "the features" if after < 0 else f"layer {trace[after].round}"
            tables.append(table_data(table, marks) | {"relation": f"r{number}, of {source}"})
    return [{"phase": "readout", "subject": "The graph", "shared": tables[::-1]}] * bool(tables)


def answer_steps(trace: Trace, answer: Answer, drawn: Drawn, kind: str, columns: int) -> list[Data]:
    """Each node has tables of its own if the model answers for nodes. Otherwise they share."""
    whose = subject(trace, answer, drawn, kind)

    def tables(row: int) -> list[Data]:
        made = [head_table(trace, answer, row), answer.scores_table(row), answer.loss_table(row)]
        cut(made, max(columns, 2))
        if row != answer.row:
            made[-1].notes.append(f"The backward steps follow the loss of {whose}, not this one.")
        return [table_data(table, [None] * len(table.lines)) for table in made]

    if not is_for_nodes(trace, answer):
        title, shared = "T" + whose[1:], zip(PHASES, tables(answer.row))
        return [{"phase": phase, "subject": title, "shared": [table]} for phase, table in shared]
    first = first_node(trace, answer)
    nodes = drawn.of_type(kind, first + len(answer.output))
    each = {i: tables(v - first) for v, i in nodes.items() if v >= first}
    return [
        {"phase": phase, "tables": [each.get(i, [])[k : k + 1] for i in drawn.place.values()]}
        for k, phase in enumerate(PHASES)
    ]


def subject(trace: Trace, answer: Answer, drawn: Drawn, kind: str) -> str:
    """What the answer is about."""
    if answer.pairs is not None:
        names = [drawn.name(node) for node in answer.nodes(kind)]
        others = " or ".join(names[1:])
        return f"the pair {names[0]} and {others}"
    if not is_for_nodes(trace, answer):
        return "the graph"
    return f"node {drawn.name((kind, first_node(trace, answer) + answer.row))}"
