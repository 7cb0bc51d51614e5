#!/bin/sh
# Installs the given requirement into .venv as editable, with the versions in constraints.txt.
set -eu

options="--quiet --constraint constraints.txt"
pip_install=".venv/bin/pip install --disable-pip-version-check $options"

# uv takes a fraction of pip's time, but it does not read pip's settings, such as the address of a mirror.
[ -x .venv/bin/uv ] || $pip_install uv || true
.venv/bin/uv pip install --python .venv/bin/python --compile-bytecode $options --editable "$1" && exit
echo "uv did not install the packages, so trying pip."
$pip_install --editable "$1"
