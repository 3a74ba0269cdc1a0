"""The page, clicked through in headless Chromium."""

import numpy as np
import pytest
from browsers import browser, visit  # noqa: F401
from strategies import AWKWARD

import tinygnn as tg
from tinygnn import datasets, models, nn, sampling, train
from tinygnn.nn import functional as F
from tinygnn.trace import Answer, Trace
from tinygnn.viz.page import Page

# ruff: noqa: F811, E501

PATH = tg.Graph.from_edges([(0, 1), (1, 2)])
CLUB = datasets.karate().graph
NAMES = ["thomas", "theodora-louise", "margaret", "margarethe", *(f"person{i}" for i in range(30))]

# At every step for some nodes: what is wrong with the picture or the table?
FAULTS = """(nodes) => {
    const all = (query) => [...document.querySelectorAll(query)];
    const faults = [];
    for (const node of nodes) for (const button of all("[data-step]")) {
        all(`#graph [data-node="${node}"]`)[0].dispatchEvent(new Event("click"));
        button.click();
        const check = (fine, what) => fine || faults.push(`${node}, ${button.dataset.step}: ${what}`);
        const box = all(".scroll")[0].getBoundingClientRect();
        const inBox = (x) => ((r) => r.right <= box.right + 1 && r.bottom <= box.bottom + 1)(x.getBoundingClientRect());
        check(all("#lines tfoot td").every(inBox), "a total is out of view");
        check(all("#lines")[0].offsetWidth <= box.width + 1, "the table is cut off");
        check(document.documentElement.scrollWidth <= innerWidth, "the page is too wide");
        const figures = all("#lines .number").map((x) => x.textContent).filter((x) => x !== "0");
        check(new Set(figures.map((x) => x.split(".")[1]?.length)).size < 2, "mixed precision");
        const rounded = (row) => [...row.children].every((x) => !+x.textContent) && /0\\.0/.test(row.textContent);
        check(!all("#lines .row:has(.number)").some(rounded), "a row is rounded to zero");
        const listed = all("#lines [data-node]").map((x) => x.dataset.node).sort().join();
        const drawn = all("#graph [data-edge]").map((x) => x.dataset.edge.split(" ")[0]).sort().join();
        check(/readout|backward/.test(button.dataset.step) || listed === drawn, "arrows differ from lines");
    }
    return faults;
}"""


def traced(model, graph, x):
    with Trace() as t:
        out = model(tg.Tensor(x, requires_grad=True), graph)
    out[0].sum().backward()
    return t


def two_sums(graph=PATH):
    """On the path, the layers give [1, 2, 4] -> [3, 7, 6] -> [10, 16, 13]."""
    layer = nn.GINConv(nn.Identity())
    x = 2.0 ** (np.arange(graph.num_nodes)[:, None] % 3)
    return traced(lambda x, graph: layer(layer(x, graph), graph), graph, x)


def club_page(kind, node, graph=CLUB, **options):
    model = models.GNN(kind, 34, 64, 2, heads=2, rng=0)
    with Trace() as t:
        answer = Answer(model(tg.Tensor(graph.x, requires_grad=True), graph), graph.y, node)
    answer.loss.backward()
    return t, Page(t, node, answer=answer, classes=graph.y, **options).html


def numbers(tab):
    return [float(text) for text in tab.locator("#lines .number").all_text_contents()]


def test_keys_and_buttons_step_through_the_real_numbers(visit):
    tab = visit(Page(two_sums(), node=1).html)
    assert numbers(tab) == [1, 4] and tab.is_disabled("#previous")
    tab.keyboard.press("ArrowRight")
    assert "layer 0 (GINConv): aggregate" in tab.inner_text("#heading")
    assert numbers(tab) == [1, 4, 5]
    tab.keyboard.press("ArrowDown")
    assert numbers(tab) == [3, 6, 9]
    tab.click("#next")
    assert numbers(tab)[-1] == 16
    tab.click('[data-step="0 backward"]')
    assert numbers(tab) == [1, 1, 1, 1, 2] and tab.locator("#graph .live").count() == 2
    tab.click("#next")  # 0 -> 1 carried 1, 1 -> 0 carried 2 and then 7, and 2 -> 1 carried 4
    assert numbers(tab) == [-10, -4] and tab.is_disabled("#next")


def test_clicking_a_node_shows_its_numbers_and_its_tree(visit):
    tab = visit(Page(two_sums(), node=1).html)
    tab.click('#graph [data-node="2"]')
    assert tab.inner_text("#heading").startswith("Node 2") and numbers(tab) == [2]
    # 2 keeps its own row and hears 1; before that, 2 heard 1, and 1 heard 0 and 2.
    tree = tab.locator("#tree .node title").all_text_contents()
    assert tree == ["2", "1", "2", "1", "0", "2", "1", "2"]
    tab.click('#tree [data-node="0"]')
    assert tab.inner_text("#tree-heading").startswith("Computation tree of node 0")
    tab.click('#lines [data-node="1"]')
    assert tab.get_attribute("#graph .chosen", "data-node") == "1"


def test_wl_beside_gin(visit):
    tab = visit(Page(two_sums()).html)
    tab.click("#show-wl")
    for verdict in ("so far", "so far", "told apart"):  # the two trees differ from round 2
        assert all(verdict in text for text in tab.locator(".verdict").all_inner_texts())
        assert "exactly as WL" in tab.inner_text("#agreement")
        tab.keyboard.press("ArrowRight")
    assert "told apart in round 2" in tab.inner_text("#wl-side .verdict")
    tab.select_option("#pairs", label="hexagon-triangles")
    assert tab.locator("#wl-side h3").all_inner_texts() == ["hexagon", "two-triangles"]
    tab.click("#next-round")
    assert "never told apart" in tab.inner_text("#gin-side .verdict")
    tab.click('#wl-side [data-node="7"]')
    assert "×2" in tab.inner_text("#wl-side .detail")


@pytest.mark.parametrize("kind", ["sage-max", "gat"])
def test_every_step_at_every_node_of_an_awkward_graph(visit, kind):
    x = np.random.default_rng(0).normal(size=(7, 6))
    x[6, 0] = np.nan
    t = traced(models.GNN(kind, 6, 8, 2, num_layers=4, heads=2), AWKWARD, x)
    tab = visit(Page(t, classes=np.arange(7) * 5 - 1, pair=(AWKWARD, tg.Graph([], 1))).html)
    headings = tab.evaluate("""() => [...Array(7).keys()].flatMap((node) => {
        document.querySelector(`#graph [data-node="${node}"]`).dispatchEvent(new Event("click"));
        return [...document.querySelectorAll("[data-step]")].map((button) => {
            button.click();
            return document.getElementById("heading").textContent;
        });
    })""")
    assert len(set(headings)) == 7 * 16 + 1
    tab.click("#show-wl")
    assert "told apart" in tab.inner_text("#wl-side .verdict")


def test_labels_stay_text_in_a_file_and_in_a_notebook(visit):
    label = '</script><b id="x">R&D $title "é"</b>'
    t = two_sums(PATH.replace(node_ids=[label, "b", "c"]))
    page = Page(t, title=label, about=label, classes=[0, 0, 0], class_names=[label])
    for text, inside in (page.html, False), (f"<meta charset=utf-8>{page._repr_html_()}", True):
        tab = visit(text)
        frame = tab.frame_locator("iframe") if inside else tab
        frame.locator("#next").click()
        for part in ("h1", "#about", "#heading", "#legend", "#lines"):
            assert label in frame.locator(part).text_content()
        assert frame.locator("#x").count() == tab.locator("#x").count() == 0


def test_names_are_whole_and_apart(visit):
    tab = visit(club_page("gcn", 0, CLUB.replace(node_ids=NAMES))[1])
    names = tab.locator("#graph .name:not(.far)")
    assert set(NAMES[:4]) < set(names.all_text_contents()) and names.count() == 17
    assert "m[margarethe→thomas]" in tab.text_content("#lines")


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("kind", ["gcn", "gat", "gin"])
def test_tables_stay_in_view_keep_one_precision_and_match_their_arrows(visit, kind, width):
    tab = visit(club_page(kind, 33, CLUB.replace(node_ids=NAMES))[1])
    tab.set_viewport_size({"width": width, "height": 720})
    assert tab.evaluate(FAULTS, [33, 1]) == []
    if width == 1280:
        tab.click('#graph [data-node="33"]')
        tab.click('[data-step="0 aggregate"]')
        box = tab.locator("#lines tfoot").bounding_box()
        assert box["y"] + box["height"] + tab.evaluate("scrollY") < 720


def test_a_table_says_when_it_hides_lines(visit):
    tab = visit(club_page("gcn", 33)[1])
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.click('[data-step="0 aggregate"]')
    assert "Scroll" in tab.inner_text("#notes")
    tab.dispatch_event('#graph [data-node="16"]', "click")
    assert "Scroll" not in tab.inner_text("#notes")


def test_no_message_of_one_hot_rows_reads_as_zero(visit):
    tab = visit(club_page("gcn", 31)[1])
    results = tab.locator("#lines td.result").all_inner_texts()
    assert len(results) == 7 and all(set(text) & set("123456789") for text in results)
    assert "0.089 in column 33" in results  # 1 / sqrt(18 * 7)
    assert tab.locator("#lines .result .heading").all_inner_texts() == ["24", "25", "28", "31"]


def test_where_no_gradient_arrives_none_is_drawn(visit):
    tab = visit(club_page("gcn", 31)[1])
    tab.click('[data-step="1 backward"]')
    assert tab.locator("#graph .live").count() == tab.locator("#tree .live").count() == 7
    tab.click('#graph [data-node="16"]')
    assert "No gradient reaches 16" in tab.inner_text("#lines") and not numbers(tab)
    assert tab.locator(".live").count() == 0


def test_attention_is_named_totalled_and_drawn_for_each_head(visit):
    t, page = club_page("gat", 8)
    tab = visit(page)
    for head in 1, 0:
        tab.click(f'#choices [data-key="{head}"]')
        attention = t[0].attention[t[0].edges_into(8), head]
        *weights, total = map(float, tab.locator("#lines td.weight").all_inner_texts())
        assert np.allclose(weights, attention, atol=1e-3) and total == 1
        widths = tab.eval_on_selector_all(
            "#graph .live .edge", "(edges) => edges.map((x) => parseFloat(x.style.strokeWidth))"
        )
        assert np.allclose(widths, 0.8 + 4.2 * attention / attention.max(), atol=0.05)
    assert "attention" in tab.inner_text("#lines thead")


def test_a_graph_model_goes_on_to_its_loss(visit):
    model, x = models.GraphClassifier("gin", 2, 3, 2, rng=0), np.eye(2, dtype="f4")[[0, 1, 0]]
    model.output.bias.data[:] = [30, 0]
    with Trace() as t:
        answer = Answer(logits := model(tg.Tensor(x, requires_grad=True), PATH), [0])
    answer.loss.backward()
    tab = visit(Page(t, answer=answer, features=["C", "N"], feature_note="N is rescaled.").html)
    assert "N is rescaled." in tab.inner_text("#notes")
    assert tab.locator("#lines .heading").all_inner_texts() == ["C", "N"]
    tab.click('[data-step="readout"]')
    tab.select_option("#choices select", label="r0, of the features")
    assert numbers(tab) == [1, 0, 0, 1, 1, 0, 2, 1]
    tab.click("#next")
    assert "output.weight @ cat(r0, r1, r2) + output.bias" in tab.inner_text("#equation")
    assert np.allclose(numbers(tab)[-2:], logits.data[0], atol=0.01)
    tab.click("#next")
    assert numbers(tab)[1::2] == [1, 0]
    for step in "loss", "0 backward":
        tab.click(f'[data-step="{step}"]')
        assert "already agrees" in tab.inner_text("#notes")
    assert "in units of 1e-8" in tab.inner_text("#lines") and tab.evaluate(FAULTS, [0]) == []


def test_focus_and_place_are_kept_and_the_theme_follows_the_system(visit):
    tab = visit(club_page("gat", 8)[1])
    tab.focus('#graph [data-node="5"]')
    tab.keyboard.press("Enter")
    tab.keyboard.press("ArrowRight")
    assert tab.get_attribute(":focus", "data-node") == "5"
    tab.click('#choices [data-key="1"]')
    before = tab.inner_text("#numbers")
    tab.reload()
    assert tab.inner_text("#numbers") == before and "Node 5" in before
    tab.click("#show-wl")
    tab.click("#next-round")
    tab.reload()
    assert tab.inner_text("#wl-side h2") == "WL colours after round 1"
    for scheme, is_dark in ("light", False), ("dark", True):
        tab.emulate_media(color_scheme=scheme)
        colour = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(colour[4:].split(",")[0]) < 128) == is_dark


def test_each_relation_has_its_messages(visit):
    relations = {("user", "buys", "item"): [[0, 1], [0, 0]], ("item", "like", "item"): [[1], [0]]}
    shop = tg.HeteroGraph(relations, node_ids={"user": ["ann", "bo"]})
    layer = nn.HeteroConv({relation: nn.GINConv(nn.Identity()) for relation in relations})
    with Trace() as t:
        layer({"user": np.array([[1.0], [2]]), "item": np.array([[10.0], [20]])}, shop)
    tab = visit(Page(t, "item 0").html)
    assert numbers(tab) == [1, 2] and "m[user bo→item 0]" in tab.text_content("#lines")
    tab.select_option("#choices select", label="item like item")
    assert numbers(tab) == [20]
    tab.click('[data-step="0 update"]')
    assert numbers(tab)[-3:] == [13, 30, 43] and tab.evaluate(FAULTS, [0, 2]) == []


def test_sampled_blocks_keep_the_whole_graphs_names(visit):
    karate = datasets.karate()
    sampler = sampling.NeighbourSampler(karate.graph.replace(node_ids=NAMES), [-1, 3])
    with tg.randomness.seeded(0), Trace() as t:
        out, y = train.SampledTask(sampler, karate.split).forward(
            models.GNN("sage", 34, 4, 2), np.array([11, 16])
        )
    F.cross_entropy(out, y).backward()
    tab = visit(Page(t, NAMES[11]).html)
    tab.click('[data-step="1 message"]')
    assert f"m[thomas→{NAMES[11]}]" in tab.text_content("#lines")  # member 11's only friend
    tab.click("#lines [data-node]")
    assert "computes nothing for thomas" in tab.inner_text("#lines")
    assert tab.evaluate(FAULTS, [0, 2, 5]) == []


def test_a_large_graph_shows_a_neighbourhood_and_says_so(visit):
    star = tg.Graph.from_edges([(0, leaf) for leaf in range(1, 3001)])
    tab = visit(Page(two_sums(star), node=2999).html)
    assert tab.locator("#graph .node").count() == 22  # the leaf, the hub and its 20 largest
    assert "22 of 3,001" in tab.inner_text("#left-out") and "2,979" in tab.inner_text("#left-out")
    tab.click('#lines [data-node="0"]')
    tab.keyboard.press("ArrowRight")
    assert numbers(tab)[-1] == 7000 == sum(numbers(tab)[:-1])  # still over all 3,000 leaves
    assert tab.locator("#graph [data-edge]").count() == 20
    assert tab.locator("#graph .chosen text, #graph text.chosen").all_text_contents() == ["0"]


@pytest.mark.parametrize("fill", [1, np.nan])
@pytest.mark.parametrize("kind", ["gcn", "sage-max", "gat", "gin"])
@pytest.mark.parametrize("graph", [tg.Graph([], 1), tg.Graph([], 3), tg.batch([PATH, PATH])])
def test_unusual_graphs_get_a_page(graph, kind, fill):
    t = traced(models.GNN(kind, 2, 2, 2, heads=2), graph, np.full((graph.num_nodes, 2), fill))
    assert Page(t, pair=(graph, graph)).html.count('"equation":"a[v]') >= 2 * graph.num_nodes


def test_mistakes():
    for call, message in [
        (lambda: Page(Trace()), "run a model inside"),
        (lambda: Page(two_sums(), node=3), "no node 3"),
        (lambda: Page(two_sums(), classes=[0]), "one integer for each"),
        (lambda: Page(two_sums(), classes=[0, 1, 2], class_names=["a"]), "class 2 has no name"),
        (lambda: Page(two_sums(), features=["a", "b"]), "a name for each column"),
        (lambda: Page(two_sums(), head=1), "head runs from 0 to 0"),
        (lambda: Page(pair=(PATH, tg.Graph([], 61))), "1 to 60 nodes"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
