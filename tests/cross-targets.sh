# Source this, then call `need_target TRIPLE`: afterwards `cargo build --target TRIPLE` works.
# It asks rustup first. Where rustup cannot download, it builds a private sysroot from
# conda-forge's rust-src. Only wasm gets `alloc` there, so the other builds prove that none is needed.

tools=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/target/tools

need_target() {
  local target=$1 version sysroot
  version=$(rustc --version | cut -d' ' -f2)
  sysroot=$tools/sysroot-$version
  [[ -d $(rustc --print sysroot)/lib/rustlib/$target ]] && return
  if [[ ! -d $sysroot/lib/rustlib/$target ]]; then
    RUSTUP_MAX_RETRIES=0 rustup target add "$target" 2>/dev/null && return
    build_sysroot "$target" "$version" "$sysroot"
  fi
  export "CARGO_TARGET_$(tr 'a-z-' 'A-Z_' <<<"$target")_RUSTFLAGS=--sysroot $sysroot"
}

# Whether `need_target` will work, without building anything.
can_get_target() {
  [[ -d $(rustc --print sysroot)/lib/rustlib/$1 || -d $tools/rust-src-$(rustc --version | cut -d' ' -f2) ]] ||
    command -v micromamba >/dev/null || RUSTUP_MAX_RETRIES=0 rustup target add "$1" 2>/dev/null
}

build_sysroot() {
  local target=$1 version=$2 sysroot=$3 crates=core
  local source=$tools/rust-src-$version scratch host
  [[ $target == wasm32-* ]] && crates=core,alloc
  if [[ ! -d $source/lib/rustlib/src ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "cannot get the $target target: 'rustup target add $target' failed and micromamba is not installed" >&2
      return 1
    fi
    micromamba create --quiet --yes --prefix "$source" --channel conda-forge --no-deps "rust-src=$version" >&2
  fi
  echo "building $crates for $target" >&2
  scratch=$(mktemp -d)
  mkdir "$scratch/src"
  echo '#![no_std]' >"$scratch/src/lib.rs"
  printf '[package]\nname = "empty"\nversion = "0.0.0"\nedition = "2021"\n[workspace]\n' >"$scratch/Cargo.toml"
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source/lib/rustlib/src/rust/library \
    RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes" \
    cargo build --quiet --release --manifest-path "$scratch/Cargo.toml" --target-dir "$scratch/target" \
    -Zbuild-std=$crates -Zbuild-std-features=compiler-builtins-mem --target "$target"
  mkdir -p "$scratch/$target/lib" "$sysroot/lib/rustlib"
  for crate in ${crates//,/ } compiler_builtins; do
    cp "$scratch/target/$target/release/deps/lib$crate"-*.{rlib,rmeta} "$scratch/$target/lib"
  done
  # The host's folder holds rust-lld.
  host=$(rustc --print host-tuple)
  ln -sfn "$(rustc --print sysroot)/lib/rustlib/$host" "$sysroot/lib/rustlib/$host"
  mv "$scratch/$target" "$sysroot/lib/rustlib/"
  rm -r "$scratch"
}

# need_tool CRATE VERSION [FLAGS]: installs its program in $tools/bin. Unoptimised, it builds sooner.
need_tool() {
  [[ -x $tools/bin/$1 ]] || CARGO_PROFILE_DEV_DEBUG=0 cargo install --quiet --locked --debug --root "$tools" --version "$2" "${@:3}" "$1"
}
