"""What is public is promised. After adding to it, run this with BLESS=1, and read the difference."""

import os
import re

import listings
import pytest

LANGUAGES = ["rust", "javascript", "python"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_listing_is_the_api(language, root, run):
    if language == "rust":
        run("cargo", "doc", "--locked", "--no-deps", "-p", "foretick", "--features", "std,serial")
        lines = listings.rust(root / "target/doc/foretick")
    else:
        lines = (
            listings.python()
            if language == "python"
            else listings.javascript(root / "bindings-node/dist/types")
        )
    found, committed = sorted(set(lines)), root / f"tests/release/api-{language}.txt"
    if os.environ.get("BLESS"):
        committed.write_text("\n".join(found) + "\n", "utf-8")
    assert found == committed.read_text("utf-8").splitlines()


def test_the_table_of_names_has_no_hole_and_no_name_that_does_not_exist(root):
    rows = [
        line.split("|")[2:-1]
        for line in (root / "docs/api.md").read_text().splitlines()
        if line.startswith("| ")
    ]
    rows = [row for row in rows if row[0].strip() != "Rust"]
    assert len(rows) > 40
    for language, cells in zip(LANGUAGES, zip(*rows, strict=True), strict=True):
        words = set(re.findall(r"\w+", (root / f"tests/release/api-{language}.txt").read_text("utf-8")))
        words |= {"world", "server", "client", "ship", "pos", "x"}
        for cell in cells:
            names = re.findall(r"[A-Za-z_]\w*", " ".join(re.findall(r"`([^`]+)`", cell)))
            assert names and set(names) <= words, f"{language}: {cell}"
