# Sourced by the scripts beside it: installs what a build needs and points cargo at it.
# shellcheck shell=bash

semlm_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
semlm_cache=${SEMLM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/semlm}
semlm_data=${SEMLM_DATA:-$semlm_root/../shared/data}
semlm_target=${CARGO_TARGET_DIR:-$semlm_root/target}
semlm_conda=$(command -v micromamba || command -v mamba || command -v conda || true)
# The Python module uses the stable ABI, so building it needs no interpreter and must link to none.
export PYO3_NO_PYTHON=1 PYO3_BUILD_EXTENSION_MODULE=1

# Installs the Debian packages that are missing. Elsewhere, says what is needed.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "note: this needs your system's counterparts of: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# need_conda_environment NAME FILE PACKAGE...: makes the environment NAME in the cache, unless it holds FILE.
need_conda_environment() {
  local prefix=$semlm_cache/$1 proof=$2
  shift 2
  compgen -G "$prefix/$proof" >/dev/null && return
  rm -rf "$prefix"
  "$semlm_conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2
}

need_rust() {
  [[ -d $HOME/.cargo/bin ]] && PATH=$PATH:$HOME/.cargo/bin
  if ! command -v cargo >/dev/null; then
    echo "error: Rust is not installed; get it from https://rustup.rs" >&2
    return 1
  fi
}

need_compilers() {
  need_rust
  need_packages g++ libclang-dev zstd
}

# A prebuilt RocksDB saves compiling the bundled C++, which takes a few minutes.
need_toolchain() {
  need_compilers
  if [[ -z ${ROCKSDB_LIB_DIR:-} && -n $semlm_conda ]]; then
    need_conda_environment rocksdb 'lib/librocksdb.*' rocksdb=11.8.1
    export ROCKSDB_LIB_DIR=$semlm_cache/rocksdb/lib
  fi
}

# For what is shipped: compiles RocksDB in, under a folder of its own so that other builds do not throw that work away.
need_bundled_toolchain() {
  need_compilers
  unset ROCKSDB_LIB_DIR
  semlm_target=$semlm_target/bundled
  export CARGO_TARGET_DIR=$semlm_target
}

# Makes cargo build static aarch64 Linux programs, in a folder of their own, and run them and their tests under qemu.
# It affects every later cargo command, so call it in a subshell.
need_aarch64() {
  local target=aarch64-unknown-linux-gnu version=1.94.0
  need_rust
  need_packages gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  if [[ ! -d $(rustc --print target-libdir --target $target) ]] && ! rustup target add $target &>/dev/null; then
    if [[ -z $semlm_conda ]]; then
      echo "error: Rust's standard library for aarch64 is missing; install it with: rustup target add $target" >&2
      return 1
    fi
    # A standard library fits only the compiler that built it. The dependencies are a second gcc, which is not needed.
    need_conda_environment rust-$version "conda-meta/rust-$version-*" --no-deps \
      {rust,rust-std-$target,"rust-std-$(rustc --print host-tuple)"}=$version
    export RUSTC=$semlm_cache/rust-$version/bin/rustc RUSTDOC=$semlm_cache/rust-$version/bin/rustdoc
  fi
  [[ $semlm_target == */aarch64 ]] || semlm_target=$semlm_target/aarch64
  export CARGO_BUILD_TARGET=$target CARGO_TARGET_DIR=$semlm_target
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_{LINKER=aarch64-linux-gnu-gcc,RUNNER=qemu-aarch64}
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_{RUSTFLAGS,RUSTDOCFLAGS}=-Ctarget-feature=+crt-static
}

# Builds the optimised binary and names it in $semlm, unless SEMLM_BINARY names one.
need_binary() {
  if [[ -n ${SEMLM_BINARY:-} ]]; then
    semlm=$(realpath -e "$SEMLM_BINARY")
    return
  fi
  need_toolchain
  cargo build --release --locked --manifest-path "$semlm_root/Cargo.toml" --bin semlm >&2
  semlm=$(realpath "$semlm_target/release/semlm")
}

# unpacked ewt/ewt-dev: prints the folder of that archive among the corpora, unpacked once into the cache.
unpacked() {
  local folder=$semlm_cache/data/${1##*/} staging
  if [[ ! -d $folder ]]; then
    mkdir -p "$semlm_cache/data"
    staging=$(mktemp -d "$folder.XXXXXX")
    tar --zstd --strip-components=1 -xf "$semlm_data/$1.tar.zst" -C "$staging" && mv "$staging" "$folder"
  fi
  echo "$folder"
}

# Installs spaCy and its English model into the cache, where `--parser spacy` finds them, unless a Python already has
# them. Names that Python in $spacy_python.
need_spacy() {
  local prefix=$semlm_cache/spacy python
  for python in "${SEMLM_PYTHON:-$prefix/bin/python}" python3; do
    "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("en_core_web_sm"))' 2>/dev/null &&
      spacy_python=$python && return
    if [[ -n ${SEMLM_PYTHON:-} ]]; then
      echo "error: SEMLM_PYTHON names $SEMLM_PYTHON, which lacks spaCy's en_core_web_sm; install it or unset that" >&2
      return 1
    fi
    # What an interrupted installation left would hide python3.
    rm -rf "$prefix"
  done
  spacy_python=$prefix/bin/python
  if [[ -n $semlm_conda ]]; then
    need_conda_environment spacy 'lib/*/site-packages/en_core_web_sm' python=3.11 spacy click spacy-model-en_core_web_sm
  else
    need_packages python3-venv
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install -q spacy click >&2
    "$prefix/bin/python" -m spacy download en_core_web_sm >&2
  fi
}

# Installs PyTorch, which only training the parser needs, into the cache, and names its Python in $torch_python.
need_torch() {
  local prefix=$semlm_cache/torch
  torch_python=$prefix/bin/python
  "$torch_python" -c 'import torch, xxhash, zstandard' 2>/dev/null && return
  if [[ -n $semlm_conda ]]; then
    need_conda_environment torch 'lib/*/site-packages/torch' python=3.11 'pytorch-cpu>=2.9' numpy pip
  else
    need_packages python3-venv
    python3 -m venv "$prefix"
  fi
  "$torch_python" -m pip install -q 'torch>=2.9' numpy xxhash zstandard >&2
}

# Installs the tools that test and build the Python package into the cache, and puts them first on the PATH.
need_python_tools() {
  local prefix=$semlm_cache/python wanted=$semlm_root/python/requirements-dev.txt
  if ! cmp -s "$wanted" "$prefix/installed.txt"; then
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install -q --no-compile --disable-pip-version-check -r "$wanted" >&2
    cp "$wanted" "$prefix/installed.txt"
  fi
  PATH=$prefix/bin:$PATH
}

# Installs pyctcdecode into the cache, and puts it on the PYTHONPATH. It asks for NumPy 1 but works with 2, so it is
# installed without its requirements.
need_pyctcdecode() {
  local prefix=$semlm_cache/pyctcdecode
  if [[ ! -d $prefix/pyctcdecode ]]; then
    need_python_tools
    pip install -q --disable-pip-version-check --no-deps --upgrade --target "$prefix" pyctcdecode==0.5.0 pygtrie==2.6.2 >&2
  fi
  export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$prefix
}

# Builds the optimised Python module, unless SEMLM_MODULE names one, and puts the package on the PYTHONPATH.
need_python_module() {
  need_toolchain
  if [[ -z ${SEMLM_MODULE:-} ]]; then
    cargo build --release --locked --manifest-path "$semlm_root/Cargo.toml" --package semlm-python >&2
  fi
  ln -sf "$(realpath -e "${SEMLM_MODULE:-$semlm_target/release/lib_native.so}")" "$semlm_root/python/semlm/_native.abi3.so"
  export PYTHONPATH=$semlm_root/python
}
