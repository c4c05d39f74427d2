"""The release's own examples, on today's packages. Its Rust ones are in tests/interop."""

import re
import shutil
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def released(root):
    return root / "target/released"


@pytest.fixture
def in_package(root):
    """A folder in which `foretick` is today's npm package."""
    folder = root / "target/released-examples"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_python_examples_run(released, run, tmp_path):
    def python(*arguments):
        return run(sys.executable, "-W", "error", *arguments, cwd=tmp_path)

    assert "draw a ship at" in python("-c", blocks(released / "README.md", "python")[0])
    python("-c", "\n".join(blocks(released / "docs/python.md", "python")))
    assert "draw a ship at" in python(released / "bindings-python/examples/match.py")
    assert python(released / "bindings-python/examples/platformer.py").count(": True") == 3


def test_the_javascript_examples_run(released, run, in_package):
    for code in blocks(released / "README.md", "js") + blocks(released / "docs/javascript.md", "js"):
        (in_package / code.split()[1]).write_text(code)
    assert "draw a ship at" in run("node", in_package / "example.mjs")
    assert run("node", in_package / "parts.mjs").startswith("112.5 2.5 ")
    imports = "import { serve } from './server.mjs'; import { createServer } from 'node:http';"
    serve = f"{imports} (await serve(createServer())).close()"
    run("node", "--input-type=module", "-e", serve, cwd=in_package)


def test_the_typescript_arena_type_checks_and_serves_the_python_one(
    released, root, run, in_package, tmp_path
):
    shutil.copytree(released / "firmware-demo/web", in_package / "web")
    shutil.copytree(released / "bindings-node/test/types", in_package / "types")
    (in_package / "tsconfig.json").write_text('{"extends": "../../tsconfig.json", "include": ["."]}')
    run("npx", "tsc", "-p", in_package)
    bundle = ["--bundle", "--format=esm", "--platform=node", "--external:foretick", "--log-level=error"]
    run("npx", "esbuild", in_package / "web/server.ts", *bundle, f"--outfile={in_package / 'server.mjs'}")
    start = ["node", in_package / "server.mjs", "--port", "0", "--udp-port", "0", "--bots", "1"]
    with subprocess.Popen(start, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            play = [sys.executable, released / "bindings-python/examples/arena.py", address, "--seconds", "2"]
            assert "connected, with 2 ships in view" in run(
                "env", "SDL_VIDEODRIVER=dummy", *play, cwd=tmp_path
            )
        finally:
            server.kill()
