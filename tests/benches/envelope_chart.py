"""Draws the envelope benchmark's CSV, from standard input, into the file that is named."""

import sys

import matplotlib.pyplot as plt
import pandas as pd

FIGURES = {"delay ms": (0, 650), "hitches %": (0, 40)}

cells = pd.read_csv(sys.stdin)
axes = cells["axis"].unique()
figure, plots = plt.subplots(6, len(axes) // 3, figsize=(11, 13), layout="constrained")
for number, axis in enumerate(axes):
    block, column = divmod(number, len(axes) // 3)
    for row, (name, limits) in enumerate(FIGURES.items()):
        plot = plots[2 * block + row][column]
        for rate, line in cells[cells["axis"] == axis].groupby("hz"):
            plot.plot(
                [f"{value:g}" for value in line["value"]],
                line[name],
                marker=".",
                label=f"{rate} Hz",
            )
        plot.set(ylim=limits, ylabel=name if column == 0 else "")
        plot.set_title(axis if row == 0 else "", fontweight="bold")
        plot.tick_params(labelsize=7)
        plot.grid(alpha=0.3)
plots[0][0].legend()
figure.savefig(sys.argv[1], dpi=80)
