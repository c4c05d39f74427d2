import re

#: The pages whose examples are run: by tests/build.rs, tests/node, tests/physics and tests/python.
RUN = {
    "rust": ["guide.md", "recordings.md"],
    "js": [
        "javascript.md",
        "contact.md",
        "physics.md",
        "recordings.md",
        "start-javascript.md",
        "engine.md",
        "schema.md",
        "live-games.md",
        "saves.md",
    ],
    "python": ["python.md", "recordings.md", "start-python.md", "saves.md"],
}


def pages(root):
    return [root / "README.md", *(root / "docs").glob("*.md")]


def test_every_program_is_on_a_page_that_the_tests_run(root):
    for page in pages(root):
        for language, first in re.findall(
            r"^```(\w+)\n(.*)", page.read_text(), re.MULTILINE
        ):
            assert language in (
                "sh",
                "csv",
                "html",
                "json",
                "nginx",
                "text",
            ) or page.name in (
                "README.md",
                *RUN[language],
            ), page
            assert language != "js" or re.fullmatch(r"// \w+\.mjs", first), page


def test_links_lead_somewhere_and_the_readme_lists_every_page(root):
    for page in pages(root):
        for target, _, anchor in (
            it.partition("#")
            for it in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())
        ):
            file = page.parent / target if target else page
            assert file.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", it).lower().replace(" ", "-")
                    for it in headings
                ], anchor
        assert (
            page.name == "README.md"
            or f"(docs/{page.name})" in (root / "README.md").read_text()
        )
