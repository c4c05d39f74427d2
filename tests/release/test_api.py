"""The public API, listed so that each change to it shows.

After a change, run this with BLESS=1, and read the difference.
"""

import os
import re

import listings
import pytest

LANGUAGES = ["rust", "javascript", "python"]


@pytest.fixture(scope="module", params=[*LANGUAGES, "commands"])
def listing(request, root, run):
    match request.param:
        case "rust":
            run(
                "cargo",
                "doc",
                "--locked",
                "--no-deps",
                "-p",
                "foretick",
                "--features",
                "std,serial",
            )
            lines = listings.rust(root / "target/doc/foretick")
        case "javascript":
            lines = listings.javascript(root / "bindings-node/dist/types")
        case "python":
            lines = listings.python()
        case _:
            lines = listings.commands(root, run)
    return request.param, sorted(set(lines))


def test_the_listing_is_the_api(listing, root):
    name, found = listing
    committed = root / f"tests/release/api-{name}.txt"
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
        words = set(
            re.findall(
                r"\w+", (root / f"tests/release/api-{language}.txt").read_text("utf-8")
            )
        )
        words |= {"world", "server", "client", "ship", "pos", "x"}
        for cell in cells:
            names = re.findall(
                r"[A-Za-z_]\w*", " ".join(re.findall(r"`([^`]+)`", cell))
            )
            assert names and set(names) <= words, f"{language}: {cell}"
