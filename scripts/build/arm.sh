# shellcheck shell=bash
# Building for 64-bit Arm on another processor, and running Debian's arm64 PostgreSQL under qemu-user.

# The last for which conda-forge has Arm's standard library.
ARM_CONDA_RUST=1.94.0

# Sets RUST_TARGET and CARGO_FLAGS for the Makefile, and ARM_PATH to a PATH whose Rust can build for Arm.
need_arm_rust() {
    need_packages "gcc-aarch64-linux-gnu, libc6-dev-arm64-cross"
    export RUST_TARGET=aarch64-unknown-linux-gnu CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export BINDGEN_EXTRA_CLANG_ARGS_aarch64_unknown_linux_gnu=--sysroot=/usr/aarch64-linux-gnu
    export ARM_PATH=$PATH
    [[ ! -d $(rustc --print target-libdir --target "$RUST_TARGET") ]] || return 0

    command -v micromamba >/dev/null || die "Rust can't build for Arm yet; run: rustup target add $RUST_TARGET"
    local home=$WORK/arm-rust
    if [[ ! -x $home/bin/cargo ]]; then
        say "installing Rust $ARM_CONDA_RUST for Arm from conda-forge into $home"
        micromamba create --yes --quiet --prefix "$home" --channel conda-forge \
            "rust=$ARM_CONDA_RUST" "rust-std-$RUST_TARGET=$ARM_CONDA_RUST" >&2
    fi
    ARM_PATH=$home/bin:$PATH
    export CARGO_FLAGS=--ignore-rust-version
}

# Unpacks the arm64 server, its headers and its libraries. apt gets lists of its own, so the
# machine gains no architecture.
unpack_arm_packages() {
    local root=$1 state deb libraries
    say "unpacking PostgreSQL $MAJOR for arm64 into $root"
    state=$(mktemp -d)
    mkdir -p "$state/lists/partial" "$root"
    touch "$state/status"
    chmod 777 "$state"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state")
    "${apt[@]}" update
    mapfile -t libraries < <("${apt[@]}" install --simulate --no-install-recommends "postgresql-$MAJOR" libfaketime |
        awk '/^Inst (lib|zlib)/ && $2 !~ /llvm|perl|z3/ { print $2 }')
    (cd "$state" && "${apt[@]}" download "postgresql-$MAJOR" "postgresql-server-dev-$MAJOR" "${libraries[@]}")
    for deb in "$state"/*.deb; do dpkg-deb --extract "$deb" "$root"; done
    rm -r "$state"
}

# Like use_postgres, but the server, its modules and its headers are Arm's. The other programs stay the
# machine's, which read the same data and are many times faster than emulated ones.
use_arm_postgres() {
    use_postgres
    [[ $SOURCE == apt ]] || die "apt has no PostgreSQL $MAJOR for Arm; add the PostgreSQL project's apt repository"
    need_arm_rust
    local programs=$BINDIR
    ARM_ROOT=$WORK/arm64-$MAJOR
    BINDIR=$ARM_ROOT/usr/lib/postgresql/$MAJOR/bin
    export PG_CONFIG=$BINDIR/pg_config
    [[ ! -e $ARM_ROOT/ready ]] || return 0

    rm -rf "$ARM_ROOT"
    unpack_arm_packages "$ARM_ROOT"
    rm -f "$BINDIR/../lib/llvmjit.so"
    mv "$BINDIR/postgres" "$BINDIR/postgres.arm64"
    cp -a "$programs"/* "$BINDIR"
    cat >"$BINDIR/postgres" <<SCRIPT
#!/bin/sh
exec qemu-aarch64 -L '$ARM_ROOT' -0 "\$0" '$BINDIR/postgres.arm64' "\$@"
SCRIPT
    touch "$ARM_ROOT/ready"
}
