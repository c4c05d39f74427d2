"""The wheel and the sdist are checked where they are installed, in tests/python."""

import json
import re
import tarfile


def test_the_crate_builds_alone_and_holds_its_source_and_no_more(root, run):
    run(
        "cargo",
        "package",
        "--locked",
        "--allow-dirty",
        "-p",
        "foretick",
        "--features",
        "std,serial",
        "--config=profile.dev.opt-level=0",
        "--config=profile.dev.package.foretick.opt-level=0",
    )
    with tarfile.open(
        next((root / "target/package").glob("foretick-*.crate"))
    ) as crate:
        names = {name.partition("/")[2] for name in crate.getnames()}
    others = {
        name
        for name in names
        if not re.fullmatch(r"src/.*\.rs|Cargo\..*|\.cargo_vcs_info\.json", name)
    }
    assert "src/lib.rs" in names and others == {
        "build.rs",
        "README.md",
        "LICENSE-MIT",
        "LICENSE-APACHE",
    }


def test_the_npm_tarball_holds_the_builds_and_no_more(root, run, tmp_path):
    # Without its scripts, since `npm pack` would build it all again.
    package = json.loads((root / "package.json").read_text())
    (tmp_path / "package.json").write_text(json.dumps(package | {"scripts": {}}))
    run(
        "cp",
        "-r",
        "README.md",
        "LICENSE-MIT",
        "LICENSE-APACHE",
        "bindings-node",
        tmp_path,
    )
    run("npm", "pack", cwd=tmp_path)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as packed:
        names = {name.removeprefix("package/") for name in packed.getnames()}
    built = {
        name
        for name in names
        if re.fullmatch(r"bindings-node/dist/.*\.(c?js|map|wasm|node|d\.c?ts)", name)
    }
    assert names - built == {
        "package.json",
        "README.md",
        "LICENSE-MIT",
        "LICENSE-APACHE",
    }
    assert (
        set(
            re.findall(
                r'"\./(bindings-node/dist/[^"]+)"', json.dumps(package["exports"])
            )
        )
        <= built
    )
