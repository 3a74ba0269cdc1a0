"""What all figures share."""

import inspect

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from scipy.spatial.distance import pdist
from strategies import AWKWARD, graphs

import tinygnn as tg
from tinygnn import datasets, theory, viz
from tinygnn.theory import gallery
from tinygnn.viz import style


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("name", sorted(set(viz.__all__) - {"Page", "layout"}))
def test_every_figure_is_named_draw_and_takes_ax(name):
    assert name.startswith("draw_")
    assert inspect.signature(getattr(viz, name)).parameters["ax"].default is None


def test_figures_of_several_drawings_stay_inside_the_ax_that_they_return():
    pair = gallery.pair("hexagon-triangles")
    _, (left, right) = plt.subplots(1, 2)
    assert viz.draw_rounds(theory.wl_and_gin(gallery.path(3)), ax=left) is left
    table = {"none": {"gin": theory.compare(*pair.graphs, "gin")}}
    assert viz.draw_comparison(pair, table, ax=right) is right
    assert (len(left.child_axes), len(right.child_axes), len(plt.get_fignums())) == (4, 2, 1)


@pytest.mark.parametrize("graph", [tg.Graph([], 0), tg.Graph([], 1), tg.Graph([], 3), AWKWARD])
@pytest.mark.parametrize("kinds", ["CNO", [0.5, 1.5, np.nan], [-1, 0, 30]])
def test_any_graph_is_drawn_with_any_kind_of_class(graph, kinds):
    classes = np.resize(list(kinds), graph.num_nodes)
    ax = viz.draw_graph(graph, classes, classes, highlight=graph.in_degree == 0)
    *clouds, ringed = (dots for dots in ax.collections if hasattr(dots, "set_sizes"))
    looks = [(i, *colour) for i, dots in enumerate(clouds) for colour in dots.get_facecolors()]
    assert (len(set(looks)), len(looks)) == (min(3, graph.num_nodes), graph.num_nodes)
    rings = len(ringed.get_offsets())
    assert rings == np.sum(graph.in_degree == 0)


@pytest.mark.parametrize("name", ["classes", "labels", "positions"])
def test_a_list_of_the_wrong_length_is_refused(name):
    with pytest.raises(ValueError, match=name):
        viz.draw_graph(AWKWARD, **{name: [0, 1]})


def test_forty_classes_all_look_different():
    assert len({(style.colour(k), style.marker(k)) for k in range(40)}) == 40


@settings(max_examples=15)
@given(graphs(min_nodes=2, max_nodes=12))
def test_a_layout_is_the_same_each_time_and_hides_no_node(graph):
    xy = viz.layout(graph)
    assert np.array_equal(xy, viz.layout(graph)) and pdist(xy).min() > 0.3


def test_a_path_is_a_straight_line_of_equal_steps():
    steps = np.diff(viz.layout(gallery.path(20)), axis=0)
    assert np.allclose(steps, [0.5, 0], atol=0.01)


def test_karates_hubs_are_drawn_apart():
    assert pdist(viz.layout(datasets.karate().graph)).min() > 0.35
