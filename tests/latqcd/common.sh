# shellcheck shell=bash
# What the tests of latqcd share. ctest sets MPIEXEC, LATQCD and WRITE_SAMPLE.
# shellcheck source=tests/support/programs.sh
source "$(dirname "$0")/../support/programs.sh"

# latqcd RANKS ARGUMENT...
latqcd() { "$MPIEXEC" -n "$1" "$LATQCD" "${@:2}"; }

# refused REASON RANKS ARGUMENT...    Must fail, give the reason once, and print no result.
refused() {
  fails_saying "$1" latqcd "${@:2}"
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
