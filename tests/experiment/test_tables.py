"""A row in a table is all that a new layer needs."""

from dataclasses import replace

import numpy as np
import pytest

from tinygnn import course, datasets, experiment, models, nn, theory
from tinygnn.cli import main
from tinygnn.experiment import Problem


def test_a_users_layer_runs_in_an_experiment_and_on_the_command_line(monkeypatch, capsys):
    monkeypatch.setitem(models.LAYERS, "mine", lambda i, o, options: nn.SAGEConv(i, o, "sum"))
    report = experiment.run(datasets.load("karate"), "mine", epochs=2, sampler="neighbour")
    assert report.best.model.layers[0].aggr == "sum"
    main(["train", "karate", "--model", "mine", "--epochs", "2"])
    assert "mine on karate" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["sage", "sage-mean", "gcn-mean", "gin-0", "gin"])
def test_a_name_means_the_same_layer_everywhere(name):
    layer = experiment.run(datasets.load("karate"), name, epochs=1, hidden=4).best.model.layers[1]
    assert course.check_layer(layer, like=name)
    in_theory = theory.random_network(name, 4, 1).layers[0]
    names = [[name for name, _ in each.named_parameters()] for each in (layer, in_theory)]
    assert type(layer) is type(in_theory) and names[0] == names[1]


@pytest.mark.parametrize("name, reads", [("gat", True), ("gine", True), ("gcn", False)])
def test_edge_features_reach_the_layers_that_read_them(name, reads):
    karate, rng = datasets.load("karate"), np.random.default_rng(0)
    problem = Problem.from_dataset(karate)
    graphs = [karate.graph.replace(edge_attr=rng.normal(size=(156, 2))) for _ in range(2)]
    problem = replace(problem, graph=graphs[0])
    predictor = experiment.run(problem, name, epochs=2).best.predictor
    assert np.array_equal(*map(predictor.output, graphs)) != reads
