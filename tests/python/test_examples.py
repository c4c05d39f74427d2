"""Runs the Python blocks of each page of the manual as one program. The tutorial has its own test."""

import re
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
PRINTED = {
    "bots": "10.0 12.0",
    "lab": "remote_delay_ms",
    "lists": "count=3",
    "messages": "total=",
    "python": "a bang at",
    "record": "ball",
}


def blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


PAGES = [
    it for it in DOCS.glob("*/*.md") if it.parent.name != "tutorials" and blocks(it)
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.stem)
def test_the_page_runs(page, run, tmp_path):
    program = "\n".join(blocks(page))
    printed = run(sys.executable, "-W", "error", "-c", program, cwd=tmp_path)
    if "print(" in program:
        assert PRINTED[page.stem] in printed
    else:
        assert "assert " in program
