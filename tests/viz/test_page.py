"""The page, clicked through in headless Chromium."""

import shutil

import numpy as np
import pytest
from strategies import AWKWARD

import tinygnn as tg
from tinygnn import models, nn
from tinygnn.trace import Trace
from tinygnn.viz.page import Page

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PATH = tg.Graph.from_edges([(0, 1), (1, 2)])


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens some HTML as a file. At the end, nothing has failed and nothing else was asked for."""
    size, problems = {"width": 1280, "height": 800}, []
    tab = browser.new_page(viewport=size, reduced_motion="reduce")
    tab.on("pageerror", problems.append)
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("request", lambda request: request.url.startswith("file:") or problems.append(request))

    def open_html(text):
        (tmp_path / "page.html").write_text(text, "utf-8")
        tab.goto((tmp_path / "page.html").as_uri())
        return tab

    yield open_html
    tab.close()
    assert not problems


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
    assert numbers(tab) == [1, 1, 1, 1, 2] and tab.is_disabled("#next")
    assert tab.locator("#graph .live").count() == 3  # from nodes 0 and 1, but not from node 2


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
    tab.select_option("#pairs", label="hexagon-triangles")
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
    assert len(set(headings)) == 7 * 16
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


def test_long_ids_stay_apart_and_keep_their_arrows(visit):
    tab = visit(Page(two_sums(PATH.replace(node_ids=["person1", "a->b", "person12"])), "a->b").html)
    assert sorted(tab.locator("#graph .node text").all_text_contents()) == [
        "a->b",
        "pe…12",
        "pe…n1",
    ]
    assert "m[person1→a->b]" in tab.inner_text("#lines")


def test_a_large_graph_shows_a_neighbourhood_and_says_so(visit):
    star = tg.Graph.from_edges([(0, leaf) for leaf in range(1, 3001)])
    tab = visit(Page(two_sums(star), node=2999).html)
    assert tab.locator("#graph .node").count() == 60
    assert "60 of 3,001" in tab.inner_text("#left-out") and "2,941" in tab.inner_text("#left-out")
    tab.click('#lines [data-node="0"]')
    tab.keyboard.press("ArrowRight")
    assert numbers(tab)[-1] == 7000 == sum(numbers(tab)[:-1])  # still over all 3,000 leaves


@pytest.mark.parametrize("fill", [1, np.nan])
@pytest.mark.parametrize("kind", ["gcn", "sage-max", "gat", "gin"])
@pytest.mark.parametrize("graph", [tg.Graph([], 1), tg.Graph([], 3), tg.batch([PATH, PATH])])
def test_unusual_graphs_get_a_page(graph, kind, fill):
    t = traced(models.GNN(kind, 2, 2, 2, heads=2), graph, np.full((graph.num_nodes, 2), fill))
    assert Page(t, pair=(graph, graph)).html.count('"tables":') == 2 * graph.num_nodes


def test_mistakes():
    for call, message in [
        (lambda: Page(Trace()), "run a model inside"),
        (lambda: Page(two_sums(), node=3), "no node 3"),
        (lambda: Page(two_sums(), classes=[0]), "one integer for each"),
        (lambda: Page(two_sums(), classes=[0, 1, 2], class_names=["a"]), "class 2 has no name"),
        (lambda: Page(pair=(PATH, tg.Graph([], 61))), "1 to 60 nodes"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
