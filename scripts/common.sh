# shellcheck shell=bash
# Set-up shared by the scripts: system packages, cargo-pgrx and private copies of PostgreSQL.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Those of Cargo.toml, on which the releases run too. 19 has a manifest of its own, in pg19/.
SUPPORTED_MAJORS=(15 16 17 18)
ALL_MAJORS=("${SUPPORTED_MAJORS[@]}" 19)

# Outside the checkout, because root's servers run as "nobody", who may not be able to enter it.
WORK=${PG_SNOWFLAKE_WORK:-/var/tmp/pg_snowflake-$(id -u)}
umask 022
mkdir -p "$WORK"

# Without debugging information, clippy and the tests can share their macros and pgrx's bindings.
export CARGO_PROFILE_DEV_DEBUG=false

say() { echo "==> $*" >&2; }
die() { echo "error: $*" >&2; exit 1; }

[[ -O $WORK && ! -L $WORK ]] || die "$WORK is not yours; set PG_SNOWFLAKE_WORK to another directory"

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# PostgreSQL refuses to run as root.
as_server_user() {
    if ((EUID == 0)); then
        (cd / && setpriv --reuid=nobody --regid=nogroup --clear-groups "$@")
    else
        "$@"
    fi
}

APT_PATIENCE_SECONDS=${APT_PATIENCE_SECONDS:-900}

# Runs an apt-get command as root, again and again while another program holds one of apt's locks.
# apt's own DPkg::Lock::Timeout waits for dpkg's locks, but not for those of the lists or the cache.
when_apt_is_free() {
    local output deadline=$((SECONDS + APT_PATIENCE_SECONDS)) has_said=
    until output=$(as_root env LC_ALL=C "$@" 2>&1); do
        [[ $output == *"Could not get lock"* && $SECONDS -lt $deadline ]] || die "apt failed: $output"
        [[ -n $has_said ]] || say "waiting for apt: $(grep -m1 -o 'Could not get lock.*' <<<"$output")"
        has_said=1
        sleep 2
    done
}

apt_update_once() {
    [[ -n ${APT_UPDATED:-} ]] || when_apt_is_free apt-get update -qq
    APT_UPDATED=1
}

# By default a newer libpq5 brings a newer server with it, whose package restarts every cluster.
APT_SATISFY=(apt-get satisfy --no-install-recommends --no-remove -o APT::Get::Upgrade-By-Source-Package=false)

# Takes a list in the form of a Depends line.
need_packages() {
    local plan
    if plan=$("${APT_SATISFY[@]}" --simulate "$1" 2>/dev/null) && [[ $plan != *$'\nInst '* ]]; then return; fi
    say "installing system packages: $1"
    apt_update_once
    plan=$("${APT_SATISFY[@]}" --simulate "$1") || die "apt can't install them: $plan"
    ! grep -E '^Inst postgresql-([0-9]+|common) ' <<<"$plan" >&2 ||
        die "that would restart this machine's PostgreSQL; upgrade it when it suits you, and run this again"
    # needrestart, which Ubuntu has, would restart a server whose libraries changed.
    when_apt_is_free DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 "${APT_SATISFY[@]}" -qq "$1"
}

need_build_tools() {
    command -v cargo >/dev/null || die "Rust 1.95 or later is needed, with cargo on PATH"
    need_packages "build-essential, libclang-dev, pkg-config"
}

need_cargo_pgrx() {
    local version
    version=$(sed -n 's/^pgrx = "=\(.*\)"/\1/p' "$CRATE/Cargo.toml")
    need_packages sudo
    export PATH=$WORK/tools-$version/bin:$PATH
    # So that its builds reuse what "cargo test" has compiled. Asking for examples gives the dependencies
    # the same features, and the workaround, which other processors need, would change their flags.
    export PGRX_BUILD_FLAGS=--examples
    [[ $(uname -m) != x86_64 ]] || export CARGO_PGRX_DISABLE_GC_SECTIONS_WORKAROUND=1
    local found private=()
    found=$(cargo pgrx --version 2>/dev/null) || true
    [[ $found != "cargo-pgrx $version" ]] || return 0
    # Another version may serve the user's other projects.
    [[ -z $found && $CRATE == . ]] || private=(--root "$WORK/tools-$version")
    say "installing cargo-pgrx $version (a few minutes)"
    cargo install cargo-pgrx --version "$version" --locked --debug --no-default-features --quiet "${private[@]}"
}

# Unpacks server packages into a directory and installs only the libraries that they need.
# Installing the packages themselves would start a service, or restart one that exists.
unpack_packages() {
    local directory=$1 downloads deb
    shift
    say "unpacking $* into $directory"
    apt_update_once
    downloads=$(mktemp -d)
    chmod 777 "$downloads"
    (cd "$downloads" && apt-get download -qq "$@" >&2)
    mkdir -p "$directory"
    for deb in "$downloads"/*.deb; do
        dpkg-deb --extract "$deb" "$directory"
        dpkg-deb --field "$deb" Depends | tr , '\n' >>"$downloads/depends"
    done
    need_packages "$(grep -E '^ *(lib|zlib|tzdata)' "$downloads/depends" |
        grep -vE -- -dev | sort -u | paste -sd,)"
    rm -r "$downloads"
}

apt_offers() {
    [[ $(apt-cache policy "postgresql-server-dev-$1") == *Candidate:\ [0-9]* ]]
}

# The oldest supported version that the system offers.
default_major() {
    local major
    compgen -G '/var/lib/apt/lists/*_Packages*' >/dev/null || apt_update_once
    for major in "${SUPPORTED_MAJORS[@]}"; do
        if apt_offers "$major"; then echo "$major" && return; fi
    done
    echo "${SUPPORTED_MAJORS[0]}"
}

# Sets MAJOR, CRATE, SOURCE, PG_CONFIG and BINDIR for a private copy of the version that PG chooses.
use_postgres() {
    local major=${PG:-$(default_major)}
    use_postgres_from "$(apt_offers "$major" && echo apt || echo conda)" "$major"
}

# use_postgres_from apt|conda MAJOR [SUFFIX]
# A suffix gives a further copy. conda-forge's build finds its files by a fixed path, so cp won't do.
use_postgres_from() {
    need_build_tools
    SOURCE=$1 MAJOR=$2 CRATE=.
    [[ " ${ALL_MAJORS[*]} " == *" $MAJOR "* ]] ||
        die "PostgreSQL $MAJOR is not supported; PG must be one of ${ALL_MAJORS[*]}"
    [[ $MAJOR != 19 ]] || CRATE=pg19
    scripts/build/need-rust.sh "$CRATE" "$MAJOR"
    local home=$WORK/$SOURCE-$MAJOR${3:-}
    BINDIR=$home/bin
    [[ $SOURCE == conda ]] || BINDIR=$home/usr/lib/postgresql/$MAJOR/bin
    export PG_CONFIG=$BINDIR/pg_config
    [[ ! -e $home/ready || ! -x $PG_CONFIG ]] || return 0

    rm -rf "$home"
    if [[ $SOURCE == apt ]]; then
        unpack_packages "$home" "postgresql-$MAJOR" "postgresql-client-$MAJOR" "postgresql-server-dev-$MAJOR"
    else
        command -v micromamba >/dev/null ||
            die "apt has no PostgreSQL $MAJOR; add the PostgreSQL project's apt repository, or install micromamba"
        say "installing PostgreSQL $MAJOR from conda-forge into $home"
        micromamba create --yes --quiet --always-copy --prefix "$home" --channel conda-forge "postgresql=$MAJOR" >&2 ||
            die "neither apt nor conda-forge gave PostgreSQL $MAJOR; add the PostgreSQL project's apt repository"
        # conda-forge's headers ask for a file that glibc has dropped.
        echo '#include <locale.h>' >"$("$PG_CONFIG" --includedir-server)/xlocale.h"
    fi
    touch "$home/ready"
}

# Like use_postgres, but from a source that also has the version that UPGRADE_FROM chooses,
# because pg_upgrade can fail between builds of two distributors.
use_postgres_to_upgrade_to() {
    use_postgres
    UPGRADE_FROM=${UPGRADE_FROM:-$MAJOR}
    apt_offers "$UPGRADE_FROM" || use_postgres_from conda "$MAJOR"
}

# make_install TREE LIBRARY_DIR EXTENSION_DIR
# pgrx is compiled again for each pg_config, so every copy of a version gets the build for its usual one.
make_install() (
    PG=$MAJOR use_postgres
    make --no-print-directory --silent -C "$1" install PG_CONFIG="$PG_CONFIG" LIBRARY_DIR="$2" EXTENSION_DIR="$3" >&2
)

# Builds a release and installs it into the private copy that use_postgres chose.
install_extension() {
    say "building pg_snowflake for PostgreSQL $MAJOR"
    make_install . "$("$PG_CONFIG" --pkglibdir)" "$("$PG_CONFIG" --sharedir)/extension"
}

# Installs the portable edition as an extension into a further copy, and prints where its programs are.
portable_extension_bindir() {
    use_postgres_from "$SOURCE" "$MAJOR" -portable
    make --no-print-directory --silent install-portable PG_CONFIG="$PG_CONFIG" DESTDIR= >&2
    echo "$BINDIR"
}

# run_tests TARGET [ARGUMENTS...]
# Runs a test target of tests/ on the chosen copy. With --workspace, its dependencies have the features
# that "cargo pgrx test" has compiled them with.
run_tests() {
    SNOWFLAKE_BINDIR=$BINDIR cargo test --locked --workspace --test "$1" -- "${@:2}"
}

# Starts a server on a private socket, points psql at it, and removes it when the script exits.
start_throwaway_server() {
    SERVER=$(mktemp -d /tmp/pg_snowflake.XXXXXX)
    ((EUID != 0)) || chown nobody "$SERVER"
    trap stop_throwaway_server EXIT
    unset "${!PG@}"
    export PGHOST=$SERVER PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
    as_server_user "$BINDIR/initdb" --no-sync --no-locale -E UTF8 -A trust -U postgres "$SERVER/data" >/dev/null
    as_server_user "$BINDIR/pg_ctl" start --silent -D "$SERVER/data" -l "$SERVER/log" \
        -o "-c listen_addresses= -k $SERVER"
}

stop_throwaway_server() {
    [[ ! -e $SERVER/data/postmaster.pid ]] ||
        as_server_user "$BINDIR/pg_ctl" stop --silent -D "$SERVER/data" -m immediate
    rm -rf "$SERVER"
}

# documented PAGE HEADING LANGUAGE [N]
documented() { scripts/test/code-blocks.sh "$@" | tr -d '\f'; }

run_quick_start() {
    documented README.md "Quick start" sql | "$BINDIR/psql" --no-psqlrc --echo-queries --set ON_ERROR_STOP=1
}
