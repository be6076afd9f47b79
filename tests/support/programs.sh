# shellcheck shell=bash
# What the tests of whole programs share. Sourcing it moves to an empty folder, removed at the end.
set -euo pipefail
export LC_ALL=C

# shellcheck disable=SC2034 # for those that source this
scripts=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../scripts")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# lost_output_fails MPIEXEC PROGRAM ARGUMENT...
lost_output_fails() {
  local full='cannot write the output: No space left on device' into_full=(sh -c '"$@" >/dev/full' -)
  fails_saying "$full" "${into_full[@]}" "$2" --mpi-version
  fails_saying "$full" "$1" -n 2 "${into_full[@]}" "$2" "$3" --help
  fails_saying "$full" "$1" -n 2 "${@:2}" --output /dev/full
  fails_saying '"no/such": No such file' "$1" -n 2 "${@:2}" --output no/such
  "$1" -n 2 "${@:2}" --output printed >output
  [[ -s printed && ! -s output ]] || fail "--output is not obeyed"
}

# fails_saying WORDS COMMAND...    It must fail, and say the words once. Leaves its stdout in ./output.
fails_saying() {
  if "${@:2}" >output 2>errors; then fail "accepted: ${*:2}"; fi
  [[ $(grep -cF -- "$1" errors) == 1 ]] || fail "\"$1\" is not said once in: $(cat errors)"
}
