"""Say how the user's files were read, so that a wrong reading is noticed."""

from tinygnn import io
from tinygnn.io.tables import listed


def describe(schema: io.Schema) -> str:
    lines = []
    if ends := schema.ends:
        kinds = "one kind of node" if ends.kinds == 1 else "two kinds of node"
        lines.append(
            f"ends of the edges: columns {ends.source} and {ends.target}, which name {kinds}"
        )
    features = listed([column.name for column in schema.features])
    lines.append(f"node feature columns: {features}; edge weight column: {schema.weight or 'none'}")
    if schema.edge_features:
        lines.append(f"edge feature columns: {listed([c.name for c in schema.edge_features])}")
    for reason in dict.fromkeys(schema.left_out.values()):
        names = [name for name, why in schema.left_out.items() if why == reason]
        lines.append(f"left out column {listed(names)}: {reason}")
    return "\n".join(lines)
