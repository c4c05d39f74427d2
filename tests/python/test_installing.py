"""The package as a user gets it, in a fresh environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def built(tmp_path_factory, root, run):
    out = tmp_path_factory.mktemp("built")
    run("maturin", "build", "--release", "--locked", "--out", out)
    run("maturin", "sdist", "--out", out)
    clone = out / "clone"
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard"
    ).splitlines():
        if (root / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / name, clone / name)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "A copy"],
    ):
        run("git", *command, cwd=clone)
    return {
        "wheel": next(out.glob("*.whl")),
        "sdist": next(out.glob("*.tar.gz")),
        "git": clone,
    }


def test_the_packages_hold_what_they_should_and_no_more(built):
    with (
        zipfile.ZipFile(built["wheel"]) as wheel,
        tarfile.open(built["sdist"]) as sdist,
    ):
        assert {"foretick/py.typed", "foretick/_core.pyi"} <= set(wheel.namelist())
        assert [
            name for name in wheel.namelist() if not name.startswith("foretick")
        ] == []
        assert [
            name
            for name in sdist.getnames()
            if re.search(r"/tests/|firmware|node|\.so$|\.pyc$", name)
        ] == []
    assert "abi3" in built["wheel"].name


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_readme_and_the_command_run_after_an_install(
    source, built, root, run, tmp_path
):
    # The one from git has no optional dependency.
    wanted = (
        f"git+{built[source].as_uri()}" if source == "git" else f"{built[source]}[plot]"
    )
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    # To save minutes, the builds from source share their dependencies, and are not optimised.
    env = os.environ | {
        "CARGO_TARGET_DIR": str(root / "target/installs"),
        "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
        "CARGO_PROFILE_RELEASE_LTO": "off",
        "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
    }
    run(
        programs / "pip",
        "install",
        "--quiet",
        "--no-compile",
        wanted,
        cwd=tmp_path,
        env=env,
    )
    assert "draw a ship at Vec2(" in run(
        programs / "python", "-c", examples(root / "README.md")[0], cwd=tmp_path
    )

    def foretick(*arguments):
        return run(programs / "foretick", *arguments, cwd=tmp_path)

    assert "record!" in foretick(
        "schema", root / "firmware-demo/rules/arena.json", "--to", "rust"
    )
    foretick("inspect", root / "tests/stored/0.1/arena-match.rec", "--html", "out.html")
    assert "<script" in (tmp_path / "out.html").read_text("utf-8")
    (tmp_path / "link.csv").write_text("time_ms,rtt_ms\n0,40\n500,\n600,90\n900,45\n")
    lab = ["lab", "--link", "link.csv", "--seconds", "5"]
    if source == "git":
        assert foretick(*lab)
        refused = subprocess.run(
            [programs / "foretick", *lab, "--plot", "out.png"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert (
            refused.returncode
            and "foretick[plot]" in refused.stderr
            and "Traceback" not in refused.stderr
        )
    else:
        foretick(*lab, "--plot", "out.png")
        assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_the_examples_run(root, run, tmp_path):
    match = root / "bindings-python/examples/match.py"
    assert len(match.read_text().splitlines()) <= 30
    assert "draw a ship at" in run(sys.executable, match, cwd=tmp_path)
    assert (
        run(sys.executable, match.with_name("platformer.py"), cwd=tmp_path).count(
            ": True"
        )
        == 3
    )
