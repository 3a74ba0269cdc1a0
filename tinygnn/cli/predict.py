"""tinygnn predict MODEL DATA"""

import argparse

from tinygnn import experiment, io
from tinygnn.cli.arguments import add_file_arguments, file_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from tinygnn train --save")
    add("data", metavar="DATA", help="a graph file, a folder of them, or a data set")
    add("-o", "--output", metavar="FILE", help="CSV to write (default: print it)")
    add("--pairs", metavar="FILE", help="the pairs of nodes to ask an edge or link model about")
    add("--top", type=int, default=5, help="without --pairs, new links to suggest for each node")
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    predictor = experiment.Predictor.load(args.model)
    problem = experiment.load_for(predictor, args.data, **file_options(args))
    io.write_table(args.output, experiment.answers(predictor, problem, args.pairs, args.top))
