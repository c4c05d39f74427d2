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


def test_the_generated_reference_has_each_language_and_every_setting(root, run):
    run(root / "docs/reference/build")
    settings = re.findall(
        r"^\| `(\w+)` \|.*\|.*\|",
        (root / "docs/reference/settings.md").read_text(),
        re.MULTILINE,
    )
    assert len(settings) > 40
    for language in LANGUAGES:
        pages = (root / "target/reference" / language).rglob("*.html")
        text = "".join(page.read_text("utf-8") for page in pages)
        text = text.lower().replace("<wbr/>", "").replace("_", "")
        for name in [*settings, "relevance", "on_message", "spawn_for"]:
            assert name.replace("_", "") in text, f"{language}: {name}"
