# shellcheck shell=bash
# Installs what the examples and their linters need.

need_example_tools() {
    need_packages python3-venv
    command -v npm >/dev/null || need_packages "nodejs, npm"
    VENV=$WORK/venv
    if ! cmp -s examples/requirements.txt "$VENV/requirements.txt"; then
        say "installing examples/requirements.txt into $VENV"
        /usr/bin/python3 -m venv --clear "$VENV"
        "$VENV/bin/pip" install --quiet --requirement examples/requirements.txt
        cp examples/requirements.txt "$VENV"
    fi
    if [[ examples/node/package-lock.json -nt examples/node/node_modules ]]; then
        say "installing the packages of examples/node"
        (cd examples/node && npm ci --silent)
    fi
}
