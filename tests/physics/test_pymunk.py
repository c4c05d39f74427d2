import re
import runpy
from pathlib import Path


def test_a_stack_that_is_pushed_over_is_predicted_exactly(capsys):
    runpy.run_path(
        Path(__file__).parents[2] / "bindings-python/examples/crates.py",
        run_name="__main__",
    )
    before, after, corrections = map(
        float, re.findall(r"[\d.]+", capsys.readouterr().out)
    )
    assert (before > 4, after < 3, corrections) == (True, True, 0)
