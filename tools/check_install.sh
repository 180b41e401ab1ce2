#!/usr/bin/env bash
# Installs the last commit in each supported way, outside the checkout, and runs the demo from each.
# Arguments pick routes: clone, colcon, wheel, git, without_ros, jazzy.
# It needs a shell with no ROS 2 sourced.
set -euo pipefail

python=${PYTHON:-$("$(dirname "$0")/find_python.sh")}
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
commit=$(git -C "$repository" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
clone=$work/workspace/src/anticipation_ros

if [[ -n ${ROS_DISTRO:-} ]]; then
  echo "These routes use ROS 2's wheels: run this with no ROS 2 sourced." >&2
  exit 2
fi
# Nothing may leak in from this checkout or its environment.
unset PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH ANTICIPATION_DATA _ROS_WHEELS_BOOTSTRAP_COMPLETE
unset MAKEFLAGS MAKELEVEL
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST

demo() { (cd "$work" && timeout -k 10 300 "$1" demo); }

check_clone() {
  make -C "$clone" PYTHON="$python" demo test
}

check_colcon() {
  make -C "$clone" PYTHON="$python" setup
  # Only the workspace may provide the package.
  "$clone/.venv/bin/python" -m pip uninstall --yes anticipation_ros
  rm "$clone/.venv/.ready"
  for option in "" --symlink-install; do
    (
      set +u # ROS 2's scripts read unset variables.
      cd "$work/workspace"
      rm -rf build install log
      source "$clone/.venv/bin/activate"
      export AMENT_PREFIX_PATH=$VIRTUAL_ENV
      colcon build $option
      source install/setup.bash
      demo "$PWD/install/anticipation_ros/lib/anticipation_ros/anticipation"
      # The clone's route runs all the tests. These few show that colcon can run them.
      PYTEST_ADDOPTS='-k "test_messages or test_documented_interface"' \
        colcon test --return-code-on-test-failure --event-handlers console_direct+
    )
  done
}

from_pip() {
  rm -rf "$work/environment"
  "$python" -m venv "$work/environment"
  "$work/environment/bin/pip" install --no-compile "$1"
  demo "$work/environment/bin/anticipation"
}

check_wheel() {
  "$python" -m venv "$work/builder"
  "$work/builder/bin/pip" wheel --no-deps --wheel-dir "$work/dist" "$clone"
  from_pip "$work"/dist/anticipation_ros-*.whl
}

check_git() {
  from_pip "git+file://$repository@$commit"
}

# The newest Python has no rclpy: pip gives all that needs no ROS, and the rest says what it needs.
check_without_ros() {
  rm -rf "$work/environment"
  (cd / && "${NEWEST_PYTHON:-python3.15}" -m venv "$work/environment")
  "$work/environment/bin/pip" install --no-compile "$clone"
  (
    cd "$(mktemp -d -p "$work")"
    PATH=$work/environment/bin:$PATH
    anticipation simulate --out runs --recordings 2 --streams images
    anticipation train runs --out model --backbone builtin
    anticipation evaluate model runs --out report
    anticipation segment model runs
    printf 'start,end,activity\n0,5,take_cup\n' > so_far.csv
    anticipation forecast shipped so_far.csv
    python -c 'from anticipation_ros import api; assert api.load().forecast([("SIL", 1)]).ok'
    { anticipation demo 2>&1 || true; } | grep "needs ROS 2"
  )
}

# A Jazzy robot's Python, with each library at its lower bound. The tests that need ROS skip.
check_jazzy() {
  rm -rf "$work/environment"
  (cd / && "${JAZZY_PYTHON:-python3.12}" -m venv "$work/environment")
  (
    cd "$clone"
    PATH=$work/environment/bin:$PATH
    sed 's/>=/==/' requirements/run.txt > "$work/oldest.txt"
    pip install --no-compile -r "$work/oldest.txt" -r requirements/dev.txt
    python -m pytest --numprocesses 2 --dist loadfile
  )
}

git clone --quiet "$repository" "$clone"
git -C "$clone" checkout --quiet "$commit"
routes=${*:-clone colcon wheel git without_ros jazzy}
for route in $routes; do
  echo "=== $route"
  "check_$route"
done
echo "=== passed at ${commit:0:7}: $routes"
