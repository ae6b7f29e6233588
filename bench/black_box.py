"""The black box on a Cortex-M3: what a zone costs while it overwrites. The figures are exact and repeat."""

from pathlib import Path

import m3

# The smallest box that is of use. Only its first seven blocks of some 1,400 are not overwritten ones.
FLAGS = ["-DTW_MODE=TW_BLACK_BOX", "-UTW_BUFFER_SIZE", "-DTW_BUFFER_SIZE=2048"]


def figures(program: Path, folder: Path) -> dict[str, float]:
    tracer = m3.Tracer("tracewire", folder / "black_box", [], FLAGS)
    return {f"m3.blackbox_{key}": value for key, value in m3.call_figures(tracer).items()}
