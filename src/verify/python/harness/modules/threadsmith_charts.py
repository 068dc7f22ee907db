"""A matplotlib backend that leaves a PNG of each chart that is shown, or saved in a form that a chat cannot show."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg

if TYPE_CHECKING:
    from typing import IO, Any

MOST_CHARTS = 8
numbers = itertools.count(1)


class FigureCanvas(FigureCanvasAgg):  # type: ignore[misc]  # matplotlib's types are not installed.
    kept = False

    def print_figure(self, filename: str | os.PathLike[str] | IO[bytes], *args: Any, **kwargs: Any) -> None:
        super().print_figure(filename, *args, **kwargs)
        if str(filename).lower().endswith((".png", ".jpg", ".jpeg")):
            self.kept = True
        self.keep()

    def keep(self) -> None:
        if not self.kept and (number := next(numbers)) <= MOST_CHARTS:
            super().print_figure(Path(os.environ["OUT"], f"chart-{number}.png"), format="png", dpi=100)
        self.kept = True


def show(*, block: bool | None = None) -> None:
    for number in pyplot.get_fignums():
        FigureCanvas.keep(pyplot.figure(number).canvas)
    if block is not False:
        pyplot.close("all")
