"""Which column is what, how cells are read, and the formats of other tools."""

import itertools
import zipfile

import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array

from tinygnn import io

RNG = np.random.default_rng(0)
EDGES = [(u, v) for u in range(30) for v in range(u) if RNG.random() < 0.2]
RATINGS = [(u, i, (u * i) % 5 + 1) for u in range(1, 13) for i in range(1, 9) if (u + i) % 3]


@pytest.fixture
def write(tmp_path):
    def write(header, rows=(), name="edges.csv", gap=","):
        lines = [header] * bool(header) + [gap.join(map(str, row)) for row in rows]
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return tmp_path / name

    return write


def edges_of(source):
    return list(zip(*source.ids[source.pairs].tolist()))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize(
    "names", ["user_id item_id rating", "userId movieId rating", ":START_ID(A) :END_ID(B) stars"]
)
def test_user_1_is_not_item_1(write, names, order):
    header, *rows = ([row[j] for j in order] for row in [names.split(), *RATINGS])
    source = io.read(write(",".join(header), rows))
    assert np.bincount(source.sides).tolist() == [12, 8]
    assert [tuple(int(v.split(":")[-1]) for v in e) for e in edges_of(source)] == [
        r[:2] for r in RATINGS
    ]


@pytest.mark.parametrize("header", ["", "customer,film,rating"])
def test_two_columns_that_may_be_numbered_apart_are_asked_about(write, header):
    with pytest.raises(io.Question, match="--no-bipartite or --bipartite"):
        io.read(path := write(header, RATINGS))
    assert [len(io.read(path, bipartite=b).ids) for b in (True, False)] == [20, 12]


def rated(users, items, each, first=1):
    rng = np.random.default_rng(0)
    chosen = ((u + 1, i + first) for u in range(users) for i in rng.permutation(items)[:each])
    return [(u, i, rng.integers(1, 6)) for u, i in chosen]


@pytest.mark.parametrize(
    "header, rows, said",
    [
        ("", rated(100, 100, 8), {}),
        ("", rated(100, 90, 1), {}),
        ("", [row[:2] for row in rated(200, 30, 8) if row[0] != row[1]], {}),
        ("", rated(200, 200, 2, first=100), {}),
        ("source,target,stars", rated(200, 30, 8), {}),
        ("customer,film,stars", rated(100, 100, 8), {"source": "customer", "target": "film"}),
        ("actor,film", [(f"a{u}", f"f{i}") for u, i, _ in rated(60, 30, 4)] + [("a1", "a2")], {}),
    ],
)
def test_two_kinds_are_never_merged_without_a_question(write, header, rows, said):
    with pytest.raises(io.Question, match="--no-bipartite or --bipartite"):
        io.read(path := write(header, rows), **said)
    counts = [len({row[j] for row in rows}) for j in (0, 1)]
    assert np.bincount(io.read(path, bipartite=True, **said).sides).tolist() == counts


@pytest.mark.parametrize("header", ["", "boss,aide,weight"])
def test_an_undirected_list_with_weights_needs_no_flag(write, header):
    for edges in EDGES, EDGES + [(v, u) for u, v in EDGES] + [(3, 3)]:
        assert io.read(write(header, [(*edge, 2) for edge in edges])).sides is None


@pytest.mark.parametrize("header", ["", "name,solubility"])
def test_one_row_for_each_name_is_no_edge_list(write, header):
    with pytest.raises(io.Question, match="--nodes"):
        io.read(write(header, [(f"m{i}", i % 7) for i in range(40)]))


def test_a_lone_triple_is_offered_its_outer_columns(write):
    with pytest.raises(io.Question) as asked:
        io.read(write("", [("ann", "knows", "bob")], gap="\t"))
    assert asked.value.answers[0] == ["--source", "1", "--target", "3"]


def test_a_table_of_one_kind_joins_that_kind(write):
    edges, ages = write("user,item,rating", RATINGS), [(1, 30), (2, 40)]
    source = io.read(edges, write("user_id,age", ages, "n.csv"))
    x = source.graph(source.schema(level="link")).x[:, 0]
    assert dict(zip(source.ids[x > 0], x[x > 0])) == {"user:1": 30, "user:2": 40}
    with pytest.raises(ValueError, match="share ids"):
        io.read(edges, write("id,age", ages, "n.csv"))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("names", ["edge_id u v", "id from_user to_user", "nr left right", ""])
def test_the_numbers_of_edges_are_never_an_end(write, names, order):
    rows = [[(i, *edge)[j] for j in order] for i, edge in enumerate(EDGES)]
    path = write(",".join(names.split()[j] for j in order if names), rows)
    try:
        source = io.read(path)
    except io.Question as question:
        flags = question.answers[0]
        source = io.read(
            path, **{k[2:]: v for k, v in zip(flags[::2], flags[1::2])} or {"bipartite": False}
        )
    assert sorted(map(sorted, edges_of(source))) == sorted(map(sorted, EDGES))


def test_three_words_are_a_triple_a_labelled_edge_or_a_question(write):
    names = [(f"p{u}", f"p{v}", ["knows", "likes"][u % 2]) for u, v in EDGES]
    for rows, relation in ([(u, r, v) for u, v, r in names], "2"), (names, None):
        assert edges_of(io.read(path := write("", rows, gap="\t"))) == [n[:2] for n in names]
        assert io.Roles().column(io.read_table(path), "relation") == relation
    with pytest.raises(io.Question, match="--source"):
        io.read(write("", [(u, r, f"food{v}") for u, v, r in names], gap="\t"))


MATRIX = [[f"r{i}", *RNG.integers(2, size=6)] for i in range(4)]
MOLECULES = [(f"m{i}", -i / 7, "C" * i) for i in range(1, 9)]


@pytest.mark.parametrize(
    "header, rows, message",
    [
        ("name,solubility,smiles", MOLECULES, "molecules"),
        ("name,solubility,structure", MOLECULES, "name, solubility, structure"),
        ("name,solubility", [row[:2] for row in MOLECULES], "which two"),
        (",a,b,c,d,e,f", MATRIX, "matrix"),
        ("who,a,b,c,d,e,f", MATRIX, "matrix"),
        ("", [row[1:] for row in MATRIX], "matrix"),
        ("id,label", [(i, i % 2) for i in range(9)], "table of nodes"),
        ("Source,Target,Type", [(1, 2, "Directed"), (2, 3, "Undirected")], "mixes"),
        ("source,target", [(1, 2), ("#12", 3), (3, 4)], "line 3: .* a row or a comment"),
        ("", [("#12", 3), (1, 2), (3, 4)], "line 1: .* a row or a comment"),
    ],
)
def test_what_is_no_plain_edge_list_is_refused_by_name(write, header, rows, message):
    with pytest.raises(ValueError, match=message):
        io.read(write(header, rows))


@pytest.mark.parametrize("first", [100, 25])
def test_the_column_that_the_edges_use_is_suggested(write, first):
    edges = write("source,target", EDGES)
    nodes = write("id,days,new_id", [(first + i, i % 7, i) for i in range(30)], "n.csv")
    with pytest.raises(io.Question, match="--id new_id"):
        io.read(edges, nodes)
    source = io.read(edges, nodes, id="new_id")
    assert source.graph(source.schema(level="link")).x.tolist() == [[i % 7] for i in range(30)]
    with pytest.raises(ValueError, match="has no edges"):
        io.read(write("source,target"), nodes)


@pytest.mark.parametrize("kind", ["Directed", "Undirected"])
def test_gephis_spreadsheet(write, kind):
    rows = [(u, v, kind, i, "", 2.0) for i, (u, v) in enumerate(EDGES)]
    source = io.read(write("Source,Target,Type,Id,Label,Weight", rows))
    graph = source.graph()
    assert graph.is_undirected() == (kind == "Undirected") and set(graph.edge_weight) == {2}
    assert graph.edge_attr is None and source.schema().label is None


def test_neo4js_export(write):
    edges = write(":TYPE,:END_ID,:START_ID", [("KNOWS", "b", "a"), ("KNOWS", "c", "b")])
    nodes = write(":LABEL,personId:ID", ["xa", "yb", "xc"], "n.csv")
    source = io.read(edges, nodes)
    assert edges_of(source) == [("a", "b"), ("b", "c")] and source.graph().y.tolist() == [0, 1, 0]


LINES = st.sampled_from(["a", "# b", "#c", "", ",", "% d", "id,note", '""', " e,f"])


@given(st.lists(st.lists(LINES, min_size=1, max_size=3), min_size=1, max_size=4), st.booleans())
def test_nothing_inside_quotes_is_cut(notes, comment):
    cells = ["\n".join(["x", *lines, "y"]) for lines in notes]
    rows = "".join(f'{i},"{cell}"\n' + '# say "hi\n' * comment for i, cell in enumerate(cells))
    table = io.text.TextTable("t", "id,note\n" + rows, True)
    assert table.text("note").tolist() == [cell.replace('""', '"') for cell in cells]


@pytest.mark.parametrize("header", ["", "source,target"])
def test_ids_that_start_as_comments_do(write, header):
    for names in (lambda v: "#" * (v % 2) + str(v), "#{}".format):
        rows = [(names(u), names(v)) for u, v in EDGES]
        assert edges_of(io.read(write(header, rows))) == rows


@pytest.mark.parametrize(
    "title", ["Friends, 2024\n", "Friends, by class, 2024", "Friends\nAnn, Bob\n,", "#from,to"]
)
def test_a_title_is_no_row(write, title):
    for rows in EDGES, [(f"p{u}", f"p{v}") for u, v in EDGES]:
        assert edges_of(io.read(write(f"{title}\nsource,target", rows))) == rows


@pytest.mark.parametrize("other", ['"1,2"', '"0,5"', "0.5", "7"])
def test_no_column_changes_how_another_is_read(write, other):
    assert io.Column("c").read(io.read_table(write("c,d", [("1.200", other)]))).tolist() == [1.2]
    for gap, cells in (";", ["1.200"]), ("\t", ["1.200", "950"]), (";", ["950"] * 300 + ["1.200"]):
        path = write(f"c{gap}d", [(cell, other) for cell in cells], gap=gap)
        with pytest.raises(ValueError, match="--decimal"):
            io.Column("c").read(io.read_table(path))
        assert 1200 in io.Column("c").read(io.read_table(path, decimal=","))
        assert 1200 in io.Column("c", decimal=",").read(io.read_table(path))


@pytest.mark.parametrize(
    "shape, symmetry", [((6, 6), "general"), ((6, 6), "symmetric"), ((3, 4), "general")]
)
def test_matrix_market(tmp_path, shape, symmetry):
    matrix = coo_array(([2.5, 3], ([1, 2], [0, 1])), shape).toarray()
    matrix = matrix + matrix.T if symmetry == "symmetric" else matrix
    scipy.io.mmwrite(tmp_path / "m.mtx", coo_array(matrix), symmetry=symmetry)
    if shape == (3, 4):
        matrix = np.block([[np.zeros((3, 3)), matrix], [matrix.T, np.zeros((4, 4))]])
    read = io.read_graph(tmp_path / "m.mtx")
    dense = np.zeros((read.num_nodes,) * 2)
    np.add.at(dense, tuple(read.edge_index), read.edge_weight)
    assert dense.tolist() == matrix.tolist()


GEXF = """<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph defaultedgetype="directed">
<attributes class="node"><attribute id="0" title="size" type="double"><default>7</default>
</attribute></attributes><nodes><node id="a"/><node id="b"><attvalues><attvalue for="0" value="1"/>
</attvalues></node></nodes><edges><edge source="a" target="b" weight="2"/></edges></graph></gexf>"""
GML = """graph [ directed 1 node [ id 0 label "a" size 7 ] node [ id 1 label "b" size 1 ]
edge [ source 0 target 1 value 2 ] ]"""
PAJEK = '% note\n*Vertices 2\n1 "a" 0.1 0.2 box\n2 "b"\n*Arcs\n1 2 2\n*Edges'


@pytest.mark.parametrize("ending, text", [("gexf", GEXF), ("gml", GML), ("net", PAJEK)])
def test_gephis_and_pajeks_files(write, ending, text):
    source = io.read(write(text, name=f"g.{ending}"))
    graph = source.graph(source.schema(level="link"))
    assert edges_of(source) == [("a", "b")] and graph.edge_weight.tolist() == [2]
    assert graph.x is None if ending == "net" else graph.x.tolist() == [[7], [1]]


def test_zips_and_formats_that_are_not_read(tmp_path, write):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(write("source,target", EDGES), "folder/edges.csv")
    assert edges_of(io.read(tmp_path / "a.zip")) == EDGES
    for ending, name in {
        "parquet": "Parquet",
        "pt": "pickle",
        "zip": "zip",
        "xlsx": "Excel",
    }.items():
        with pytest.raises(ValueError, match=name):
            io.read(write("PK", name=f"g.{ending}"))


def test_dataframes_and_workbooks(tmp_path):
    pd = pytest.importorskip("pandas")
    network = nx.karate_club_graph()
    edges, nodes = nx.to_pandas_edgelist(network), pd.DataFrame(dict(network.nodes(data=True))).T
    nodes["age"], nodes.index.name = pd.array([None, *range(33)], "Int64"), "node"
    nodes["share"] = np.arange(34) % 3 / 4
    graph = io.read_graph(edges, nodes[::-1], label="club")
    assert np.array_equal(graph.to_scipy().toarray(), nx.to_numpy_array(network))
    np.testing.assert_array_equal(graph.x[:3], [[np.nan, 0], [0, 0.25], [1, 0.5]])
    assert graph.y.tolist() == (nodes.club == "Officer").tolist()
    pytest.importorskip("openpyxl")
    edges.to_excel(tmp_path / "e.xlsx", startrow=2), nodes.to_excel(tmp_path / "n.xlsx")
    again = io.read_graph(tmp_path / "e.xlsx", tmp_path / "n.xlsx", label="club")
    for field in "edge_index", "edge_weight", "x", "y":
        np.testing.assert_array_equal(getattr(again, field), getattr(graph, field))


def test_a_second_spelling_of_an_id_gets_a_warning(write, caplog):
    io.read(write("source,target", [("Ann", "Bob"), ("Bob", "Eve"), ("bob.", "Ann")]))
    assert "'bob.', which occurs once, and 'Bob'" in caplog.text


@pytest.mark.parametrize("index", ["", "index", "Unnamed: 0"])
def test_an_index_is_not_taken_for_the_ids_beside_it(write, index):
    nodes = write(f"{index},person,age", [(i, 29 - i, i % 7) for i in range(30)], "n.csv")
    with pytest.raises(io.Question, match="--id person"):
        io.read(write("source,target", EDGES), nodes)
