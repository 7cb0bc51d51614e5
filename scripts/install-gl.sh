#!/bin/sh
# On Debian or Ubuntu, installs Mesa's EGL if the given Python cannot open OpenGL. Elsewhere, says what to install.
set -eu

python=$1
"$python" -c 'from replaykit.rendering.context import create_context; create_context()' 2>/dev/null && exit
command -v apt-get >/dev/null || exec "$python" -m replaykit doctor

packages="libegl1 libopengl0 libegl-mesa0 libgl1-mesa-dri"
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
echo "There is no OpenGL here, so installing Mesa's: $as_root apt-get install $packages"
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $packages
