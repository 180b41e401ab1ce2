#!/usr/bin/env bash
# Prints the path of the Python that .python-version names: the one on the path, or else one from uv.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$(< .python-version)

# It is run, not only looked up: a version manager's shim may have no Python behind it.
if "python$version" -c 'import sys; print(sys.executable)' 2> /dev/null; then
  exit
fi

uv=$(command -v uv || true)
if [[ -z $uv ]]; then
  uv=$PWD/build/uv/bin/uv
  # Away from .python-version, which would send a version manager's python3 to the missing one.
  [[ -x $uv ]] || (cd / && python3 -m venv "$OLDPWD/build/uv" && "$OLDPWD/build/uv/bin/pip" install uv) >&2
fi
"$uv" python find --system "$version" 2> /dev/null || {
  "$uv" python install --no-bin "$version" >&2
  "$uv" python find --system "$version"
}
