#!/bin/sh
# The tests compile a game in C, make a certificate, drive a window under X and Wayland, and check and open web pages.
set -eu

for tool in cc openssl Xvfb xdotool weston chromium npm; do command -v $tool >/dev/null || missing="${missing:-} $tool"; done
[ -n "${missing:-}" ] || exit 0
command -v apt-get >/dev/null || { echo "The tests need these programs; install them:$missing" >&2; exit 1; }

packages="gcc libc6-dev openssl xvfb xdotool libxext6 weston chromium"
command -v npm >/dev/null || packages="$packages npm"
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
echo "The tests need$missing, so installing: $as_root apt-get install $packages"
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $packages
