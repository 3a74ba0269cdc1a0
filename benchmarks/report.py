"""The table and the figure of `speed.py`. `done` maps a library to its result at each size."""

from statistics import geometric_mean

from harness import table

GROUPS = [
    *(
        "Whole jobs",
        "Training",
        "Features",
        "Graphs and transforms",
        "Splits and sampling",
        "Metrics",
    ),
    *("WL and theory", "Distances and embeddings", "Augmentation", "Tracing and inference"),
    *("Figures and checks", "Files", "Command line"),
]
NAMES = {
    "dgl": "DGL",
    "pykeen": "PyKEEN",
    "networkx": "NetworkX",
    "grakel": "GraKeL",
    "scipy": "SciPy",
    "scikit-learn": "sklearn",
}


def failed(results):
    return "failed" in results[-1]


def at(done, library, size):
    """The library's result at size 0 or 1. What passed the cap at 0 counts as past it at 1."""
    results = done.get(library, [])
    result = results[size] if size < len(results) else results[-1] if results else {}
    return result if "seconds" in result and (size < len(results) or "over" in result) else None


def race(done, size):
    """(our result, the fastest peer, its result), with None for what is missing."""
    peers = {name: r for name in done if name != "tinygnn" and (r := at(done, name, size))}
    best = min(peers, key=lambda name: peers[name]["seconds"], default=None)
    return at(done, "tinygnn", size), best, peers.get(best)


def number(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def speed_up(ours, theirs):
    ratio = theirs["seconds"] / ours["seconds"]
    text = f"{'> ' * ('over' in theirs)}{number(ratio)}x"
    return f"**{text}**" if ratio < 1 else text


def milliseconds(result):
    return f"> {result['seconds']} s" if "over" in result else number(1e3 * result["seconds"])


def growth(done, library):
    results = [r["seconds"] for r in done.get(library, []) if "megabytes" in r]
    return results[1] / results[0] if len(results) == 2 else None


def cells(row, done):
    line = [row.job, "" if row.shape == "built in" else f"{row.shape} {row.sizes[0]:,}"]
    for size in range(len(row.sizes)):
        ours, peer, theirs = race(done, size)
        if ours and peer:
            name = "PyG" if peer.startswith("pyg") else NAMES.get(peer, peer)
            line += [
                f"{milliseconds(ours)} / {milliseconds(theirs)} {name}",
                speed_up(ours, theirs),
            ]
        else:
            line += [milliseconds(ours) if ours else "failed", ""]
    line += [""] * (6 - len(line))
    megabytes = [r and r.get("megabytes") for r in (ours, theirs)]
    for pair in [growth(done, "tinygnn"), growth(done, peer)], megabytes:
        line.append(" / ".join(number(value) for value in pair if value) if pair[0] else "")
    notes = [f"{name} failed" for name in done if failed(done[name])]
    if "igraph" in done and "networkx" in done and not notes:
        sizes = range(len(done["networkx"]))
        notes = [speed_up(at(done, "tinygnn", i), at(done, "networkx", i)) for i in sizes]
    floors = [r["seconds"] / r["floor"] for r in done.get("tinygnn", []) if r.get("floor")]
    return [*line, ", ".join(f"{times:.1f}x" for times in floors), ", ".join(notes)]


def ratios(measured, group, key):
    """Peer over tinygnn, as (size, ratio), wherever both have a figure."""
    races = [
        (size, *race(done, size))
        for row, done in measured
        for size in range(len(row.sizes))
        if row.group == group
    ]
    return [(i, b[key] / a[key]) for i, a, _, b in races if a and b and key in b]


def summary(measured):
    lines = []
    for group in GROUPS:
        if speeds := [ratio for _, ratio in ratios(measured, group, "seconds")]:
            figures = geometric_mean(speeds), min(speeds), max(speeds)
            wins = f"{sum(ratio >= 1 for ratio in speeds)} of {len(speeds)}"
            lines.append([group, wins, *(f"{number(value)}x" for value in figures)])
    return table(["Against the fastest peer", "Ahead in", "Geometric mean", "Worst", "Best"], lines)


def markdown(measured):
    header = ["Job", "Usual input", "ms", "Speed-up", "Ten times, ms", "Speed-up", "Growth"]
    header += ["Peak MB", "Over its floor", "Against NetworkX"]
    lines = []
    for group in GROUPS:
        if rows := [cells(row, done) for row, done in measured if row.group == group]:
            lines += [[f"**{group}**", *[""] * 9], *rows]
    return f"{summary(measured)}\n\n{table(header, lines)}\n"


def figure(measured, path):
    """A dot for each measurement, on a line for each group."""
    import matplotlib.pyplot as plt
    import numpy as np

    from tinygnn.viz.style import COLOURS, FAINT, INK

    _, axes = plt.subplots(
        1, 3, figsize=(11, 4.6), sharey=True, layout="constrained", width_ratios=[3, 2, 2]
    )

    def dots(ax, line, values, is_bad, larger=True):
        """The usual input lies above its group's line, hollow; the larger below it, filled."""
        y = line + (0.17 if larger else -0.17) + np.resize([0, -0.07, 0.07], len(values))
        colours = [COLOURS[5 if is_bad(value) else 0] for value in values]
        ax.scatter(values, y, 16, facecolors=colours if larger else "none", edgecolors=colours)

    for line, group in enumerate(GROUPS):
        speeds, memory = (ratios(measured, group, key) for key in ("seconds", "megabytes"))
        for size in 0, 1:
            dots(axes[0], line, [r for i, r in speeds if i == size], lambda r: r < 1, size)
            dots(axes[1], line, [1 / r for i, r in memory if i == size], lambda r: r > 1, size)
        grown = [growth(done, "tinygnn") for row, done in measured if row.group == group]
        dots(axes[2], line, [value for value in grown if value], lambda value: value > 20)

    panels = [
        ("Speed-up over the fastest peer", 1),
        ("Share of its peak memory", 1),
        ("Time at ten times the size", 10),
    ]
    for ax, (title, even) in zip(axes, panels):
        ax.axvline(even, color=INK, linewidth=0.8)
        ax.set(title=title, xscale="log", ylim=(len(GROUPS) - 0.5, -0.5))
        ax.xaxis.set(major_formatter="{x:g}x", minor_formatter="")
        ax.hlines(
            np.arange(len(GROUPS) - 1) + 0.5,
            0,
            1,
            FAINT,
            lw=0.4,
            transform=ax.get_yaxis_transform(),
        )
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.tick_params(left=False)
    axes[0].set_yticks(range(len(GROUPS)), GROUPS)
    axes[0].set_xlabel("Hollow: the usual input. Filled: ten times that.")
    axes[1].set_xlabel("Orange: the peer is ahead.")
    axes[2].set_xlabel("Orange: over twice linear growth.")
    plt.gcf().get_layout_engine().set(wspace=0.06)
    plt.savefig(path, dpi=120)
