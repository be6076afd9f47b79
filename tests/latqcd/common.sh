# shellcheck shell=bash
# What the tests of latqcd share. ctest sets MPIEXEC, LATQCD and WRITE_SAMPLE.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# Otherwise Open MPI lingers for seconds after a failure.
export OMPI_MCA_odls_base_sigkill_timeout=0

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# latqcd RANKS ARGUMENT...
latqcd() { "$MPIEXEC" -n "$1" "$LATQCD" "${@:2}"; }

# refused REASON RANKS ARGUMENT...    Must fail, give the reason once, and print no result.
refused() {
  if latqcd "${@:2}" >output 2>errors; then fail "accepted: ${*:3}"; fi
  [[ $(grep -cF -- "$1" errors) == 1 ]] || fail "\"$1\" is not said once in: $(cat errors)"
  if grep -E '^(link_trace|C) ' output; then fail "a result came with the refusal"; fi
}

has_line() { grep -qxF -- "$1" output || fail "no line \"$1\" in: $(cat output)"; }

# matches absolute|relative TOLERANCE    Each line "NAME... VALUE" of the input must be in ./output.
matches() {
  awk -v kind="$1" -v tolerance="$2" '
    !NF { next }
    { value = $NF; $NF = "" }
    FILENAME == "output" { if (value ~ /^-?[0-9]/) found[$0] = value; next }
    {
      lines++
      limit = kind == "relative" ? tolerance * value : tolerance
      if (($0 in found) && (found[$0] - value) ^ 2 <= limit ^ 2) next
      print $0 "is " found[$0] ", but must be " value
      wrong++
    }
    END { exit wrong || !lines }' output - || fail "wrong values in: $(cat output)"
}

# correlator VALUE...    As pion prints it.
correlator() { printf '%s\n' "$@" | awk '{ print "C", NR - 1, $1 }'; }
