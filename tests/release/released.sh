# Source this from the project's root, after tests/cross-targets.sh. It builds the last release from git
# history, once, in target/released, for the tests that hold today's code to it.

RELEASE=0b0b7ce
released=$PWD/target/released

need_release_source() {
  [[ $(cat "$released/.commit" 2>/dev/null) != "$RELEASE" ]] || return 0
  if ! git cat-file -e "$RELEASE^{commit}" 2>/dev/null; then
    echo "the released commit $RELEASE is not in this tree's git history, and these tests build it." >&2
    echo "Use a full clone, or run: git fetch --unshallow" >&2
    return 1
  fi
  rm -rf "$released"
  mkdir -p "$released/target" "$tools"
  git archive "$RELEASE" | tar -x -C "$released"
  ln -s "$tools" "$released/target/tools"
  # One program cannot link two crates of the same name and version.
  cp -r "$released/core" "$released/renamed-core"
  sed 's/^name = "foretick"/name = "released"/' "$released/core/Cargo.toml" >"$released/renamed-core/Cargo.toml"
  echo "$RELEASE" >"$released/.commit"
}

# Its build finds the npm tools in the project's own node_modules.
need_release_package() {
  need_release_source
  [[ ! -f $released/.built ]] || return 0
  (cd "$released" && env -u CARGO_TARGET_DIR node bindings-node/build.mjs)
  touch "$released/.built"
}
