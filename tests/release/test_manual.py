"""The manual's examples are all run, and its links and names all lead somewhere."""

import re

import pytest

#: JavaScript that does not say what it prints, by the folder of the tests that run it.
RUN_ELSEWHERE = {
    "tests/node": ["README.md", "javascript.md", "browsers.md", "record.md"],
    "tests/physics": ["predict-others.md", "attach.md", "physics.md"],
}
#: These pages name things of other projects, and the parts of a format.
FOREIGN = {"terms.md", "wire-format.md", "recording-format.md"}
#: Names that are another project's, are put together at run time, or are wrong on purpose.
NOT_IN_SOURCE = {
    "basicConfig",
    "disableAutostep",
    "fier",
    "foretick_players",
    "multiprocessing",
    "rmem_max",
    "sendto",
}


@pytest.fixture(scope="module")
def files(root, run):
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard")
    return [root / name for name in listed.splitlines() if (root / name).exists()]


@pytest.fixture(scope="module")
def pages(files):
    return [file for file in files if file.suffix == ".md"]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def test_every_program_is_on_a_page_that_the_tests_run(root, pages):
    elsewhere = [name for names in RUN_ELSEWHERE.values() for name in names]
    for page in pages:
        blocks = re.findall(
            r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
        )
        for language, code in blocks:
            if language == "js":
                assert re.match(r"// \w+\.mjs\n", code), page
                assert "\n// Prints: " in code or page.name in elsewhere, page
            elif language == "rust":
                assert (
                    str(page.relative_to(root)) in (root / "tests/build.rs").read_text()
                )
            elif language == "python":
                assert page.parent != root / "docs", page
            else:
                assert language in ("sh", "csv", "html", "json", "nginx", "text"), page


def test_links_lead_somewhere(pages):
    broken = []
    for page in pages:
        for link in re.findall(r"\]\((?!http)([^)]+)\)", prose(page)):
            target, _, anchor = link.partition("#")
            file = page.parent / target if target else page
            headings = (
                re.findall(r"^#+ (.*)", prose(file), re.MULTILINE)
                if anchor and file.exists()
                else []
            )
            anchors = [
                re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings
            ]
            if not file.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_contents_list_every_page(root, pages):
    contents = (root / "docs/README.md").read_text()
    for page in pages:
        if page.is_relative_to(root / "docs") and page.name != "README.md":
            assert f"({page.relative_to(root / 'docs')})" in contents


def test_every_name_and_file_that_the_text_mentions_exists(root, files, pages):
    sources = [
        it
        for it in files
        if it.suffix not in (".md", ".png", ".rec", ".lock")
        and "stored" not in it.parts
    ]
    texts = [file.read_text("utf-8", "ignore") for file in sources]
    texts += [
        code
        for page in pages
        for code in re.findall(
            r"^```.*?^```", page.read_text(), re.DOTALL | re.MULTILINE
        )
    ]
    words = set(re.findall(r"\w+", "\n".join(texts))) | NOT_IN_SOURCE
    paths = "".join(f"{file}/\n" for file in files)
    missing = []
    for page in (it for it in pages if it.name not in FOREIGN):
        for code in re.findall(r"`([^`\n]+)`", prose(page)):
            if re.fullmatch(r"([\w-]+/)+[\w.-]+|[\w-]+\.(rs|ts|py|toml)", code):
                is_there = (
                    f"/{code}/" in paths
                    or code in "".join(texts)
                    or code.startswith("target/")
                )
                missing += [] if is_there else [f"{page.name}: {code}"]
            elif re.fullmatch(r"[A-Za-z_][\w.:]*(\(.*\))?", code):
                names = re.findall(r"[A-Za-z_]\w*", code.partition("(")[0])
                missing += [
                    f"{page.name}: {name}" for name in names if name not in words
                ]
    assert missing == []
