# shellcheck shell=bash
# Installs what the examples and their linters need.

# need_venv DIRECTORY REQUIREMENTS
need_venv() {
    need_packages python3-venv
    if ! cmp -s "$2" "$1/requirements.txt"; then
        say "installing $2 into $1"
        /usr/bin/python3 -m venv --clear "$1"
        "$1/bin/pip" install --quiet --requirement "$2"
        cp "$2" "$1/requirements.txt"
    fi
}

need_example_tools() {
    command -v npm >/dev/null || need_packages "nodejs, npm"
    VENV=$WORK/venv
    need_venv "$VENV" examples/requirements.txt
    if [[ examples/node/package-lock.json -nt examples/node/node_modules ]]; then
        say "installing the packages of examples/node"
        (cd examples/node && npm ci --silent)
    fi
}
