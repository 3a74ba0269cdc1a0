"""The one look of every figure."""

from typing import Any

from matplotlib.colors import to_rgb

# Okabe and Ito's colours stay apart under the common kinds of colour blindness. There are only
# eight, so further classes change the marker's shape too.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
MARKERS = ("o", "s", "D", "^", "v")
DASHES = ("-", "--", ":", "-.")  # and lines change their dashes
INK, FAINT = "#222222", "#B5B5B5"
MAX_NAMED = 20  # classes; more are drawn without a legend or numbers, which could not be read


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def marker(number: int) -> str:
    return MARKERS[number // len(COLOURS) % len(MARKERS)]


def line(number: int) -> dict[str, str]:
    """The keywords of `ax.plot` for the line with this number."""
    return {"color": colour(number), "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}


def ink_on(background: Any) -> str:
    """Dark or white text, whichever can be read on this colour."""
    red, green, blue = to_rgb(background)
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"


def axes(ax: Any = None, size: tuple[float, float] = (4.5, 3.5)) -> Any:
    """`ax`, or a new one, without the top and right frame, and with these colours for its plots."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=size, layout="constrained")
    if not ax.has_data():
        ax.set_prop_cycle(color=COLOURS)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Any, artists: list[Any], **place: Any) -> None:
    if len(artists) <= MAX_NAMED:
        labels = [artist.get_label().replace("$", r"\$") for artist in artists]  # text, not maths
        ax.legend(artists, labels, frameon=False, fontsize=9, **place)


def panels(ax: Any, rows: int, columns: int, bottom: float = 0) -> list[Any]:
    """`ax` cut into a grid, row by row, for several drawings, each with room for a title.

    The lowest fraction `bottom` of it is left free.
    """
    ax.set_axis_off()
    width, height = 1 / columns, (1 - bottom) / rows
    # They lie inside `ax`, so the figure's layout need not measure each of their labels.
    return [
        ax.inset_axes(
            [column * width, 1 - (row + 1) * height, width, 0.86 * height], in_layout=False
        )
        for row in range(rows)
        for column in range(columns)
    ]
