#!/usr/bin/env bash
# Runs Windows' Python under Wine with these arguments, after installing it in .venv/windows if need be.
# Needs Debian's wine, wine64 and binutils-mingw-w64-x86-64, and micromamba and uv.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$PWD/.venv/windows
# The overrides keep Wine from offering to download Mono and Gecko.
export WINEPREFIX=$home/prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml=" DO_NOT_TRACK=1 LC_ALL=C.UTF-8

if [[ ! -e $home/python/bcryptprimitives.dll ]]; then
  [[ -e $home/python/python.exe ]] ||
    micromamba create --yes --quiet --prefix "$home/python" --platform win-64 --channel conda-forge python=3.11
  rm -rf "$home/python/lib"  # Packages in Linux's layout, which Windows would confuse with Lib.
  wine winecfg -v win10
  mkdir -p "$WINEPREFIX/dosdevices/unc/server/share"  # Wine's stand-in for \\server\share.
  # Wheels built with Rust need this one function, which Wine 8 lacks.
  printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > "$home/prng.def"
  x86_64-w64-mingw32-ld --shared --entry 0 "$home/prng.def" -o "$home/python/bcryptprimitives.dll"
fi
uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 --constraint requirements.lock \
  --target "$home/python/Lib/site-packages" --requirement pyproject.toml pytest

# An empty PYTHONTZPATH hides conda's time zones, which python.org's build lacks. Wine wants pipes for streams.
true | PYTHONPATH=tooling PYTHONTZPATH= PRATA_TEST_SHARE='\\server\share' wine "$home/python/python.exe" "$@" 2>&1 | cat
