#!/bin/sh
# Installs the given requirement into .venv as editable, with the versions in constraints.txt.
set -eu

options="--quiet --constraint constraints.txt"
pip_install=".venv/bin/pip install --disable-pip-version-check $options"

# uv takes a fraction of pip's time, but it does not read pip's settings, such as the address of a mirror.
[ -x .venv/bin/uv ] || $pip_install uv || true
if ! .venv/bin/uv pip install --python .venv/bin/python $options --editable "$1"; then
    echo "uv did not install the packages, so trying pip."
    $pip_install --no-compile --editable "$1"
fi

# The packages' own tests are never imported, and would double the time. A file that does not compile does no harm.
.venv/bin/python -W ignore -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
