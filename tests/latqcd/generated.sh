#!/usr/bin/env bash
# Tests of latqcd on files that they write themselves. Usage: generated.sh CASE [ARGUMENT...]
# shellcheck source=tests/latqcd/common.sh
source "$(dirname "$0")/common.sh"

# sample KIND FLUX LX LY LZ LT [open]    Writes ./gauge, and its means to ./means.
sample() { "$WRITE_SAMPLE" gauge "$@" >means; }

# overwrite OFFSET TEXT
overwrite() { printf %s "$2" | dd of=gauge bs=1 seek="$1" conv=notrunc status=none; }

# reads KIND RANKS [OPTION...]    On these extents, all six planes differ.
reads() {
  sample "$1" 1 7 5 4 3
  latqcd "$2" check gauge "${@:3}" >output
  matches absolute "$([[ $1 == *64* || $1 == *bare ]] && echo 1e-13 || echo 1e-7)" <means
  has_line "lattice 7x5x4x3"
  grep -q "^checksum $([[ $1 == *bare ]] && echo none || echo ok)" output || fail "no verdict"
}

# Blocks of odd lengths, and ranks without sites.
reads_openqcd() {
  sample openqcd 1 8 6 2 4
  for grid in 3x2x1x1 1x1x3x2; do
    latqcd 6 check gauge --ranks $grid >output
    matches absolute 1e-13 <means
  done
  has_line "lattice 8x6x2x4"
  has_line "boundary periodic"
  overwrite 20 bad
  refused "wrong plaquette" 1 check gauge
}

reads_open_boundaries() {
  for kind in nersc-64-little openqcd; do
    sample $kind 1 4 2 2 4 open
    latqcd 3 check gauge >output
    matches absolute 1e-13 <means
    has_line "boundary open"
  done
  latqcd 2 pion gauge --kappa 0.1 | grep '^C' >correlator
  refused "--boundary must be open" 1 pion gauge --kappa 0.1 --boundary periodic
  sample ildg-bare 1 4 2 2 4
  latqcd 1 pion gauge --extent 4x2x2x4 --kappa 0.1 --boundary open >output
  matches relative 1e-9 <correlator
  dd if=/dev/zero of=gauge bs=144 seek=256 count=1 status=none # the last site's time link
  refused "1 of the links are not unitary" 2 check gauge --extent 4x2x2x4
}

settles_a_bare_byte_order() {
  for kind in 32-big 32-little 64-big 64-little; do
    sample nersc-$kind 1 4 2 2 2
    sed -i -E '/^FLOATING_POINT/ s/BIG|LITTLE//' gauge
    [[ $kind != 32-little ]] || sed -i '/^CHECKSUM/ d' gauge
    latqcd 2 check gauge >output
    grep -q "^format NERSC, ${kind%-*}-bit, ${kind#*-}-endian" output || fail "$(cat output)"
    matches absolute 1e-7 <means
  done
  overwrite 4000 bad
  refused "wrong checksum" 1 check gauge
}

refuses_damaged_links() {
  for kind in milc-big nersc-32-big scidac-32; do
    sample $kind 1 4 4 4 4
    overwrite 40000 bad
    refused "gauge: wrong checksum" 2 check gauge
  done
  sample ildg-bare 1 4 4 4 4
  refused "are not unitary" 2 check gauge --extent 4x4x4x8
  overwrite 40000 $'\xff\xff'
  refused "1 of the links are not unitary" 3 check gauge --extent 4x4x4x4
}

refuses_wrong_header_values() {
  for key in PLAQUETTE LINK_TRACE; do
    sample nersc-64-big 1 4 4 4 4
    LC_ALL=C sed -i "s/^$key = .*/$key = 0.9/" gauge
    refused "the header states 0.9," 2 check gauge
  done
}

refuses_bad_requests() {
  sample milc-big 1 4 4 4 3
  refused "missing" 2 check missing
  refused "the given ranks multiply to 3" 2 check gauge --ranks 1x1x1x3
  refused "must be four numbers" 2 check gauge --ranks 1x2
  refused "give a positive --kappa" 2 pion gauge
  refused "the last slice is 2" 2 pion gauge --kappa 0.1 --source-slice 3
  refused "needs even extents" 2 pion gauge --kappa 0.1
  refused "times the memory" 2 dslash --size 200x200x200x400
  lost_output_fails "$MPIEXEC" "$LATQCD" check gauge
  truncate -s -1 gauge
  refused "truncated" 3 check gauge
}

# free_correlator KAPPA TWIST SLICE STEPS WEIGHT    On 6x4x2x6, as a sum over momenta. The twist is
# 0.5 for antiperiodic time and 0 for periodic.
free_correlator() {
  awk -v kappa="$1" -v twist="$2" -v slice="$3" -v steps="$4" -v weight="$5" 'BEGIN {
    turn = 8 * atan2(1, 1)
    for (t = 0; t < 6; t++) {
      sum = 0
      for (n = 0; n < 48; n++) {
        x = turn * n / 6; y = turn * int(n / 6) / 4; z = turn * int(n / 24) / 2
        cosines = cos(x) + cos(y) + cos(z); sines = sin(x) ^ 2 + sin(y) ^ 2 + sin(z) ^ 2
        scalar = spatial = temporal = 0
        for (k = 0; k < 6; k++) {
          p = turn * (k + twist) / 6; mass = 0.5 / kappa - cosines - cos(p)
          norm = 6 * (mass ^ 2 + sines + sin(p) ^ 2)
          scalar += cos(p * (t - slice)) * mass / norm
          spatial += cos(p * (t - slice)) / norm
          temporal += sin(p * (t - slice)) * sin(p) / norm
        }
        smearing = (1 + weight * (2 * cosines - 6)) ^ (2 * steps)
        sum += smearing * (scalar ^ 2 + sines * spatial ^ 2 + temporal ^ 2)
      }
      printf "C %d %.17g\n", t, 12 * sum / 48
    }
  }'
}

pion_matches_the_free_field() {
  sample ildg-64 0 6 4 2 6
  latqcd 4 pion gauge --kappa 0.1 --ranks 2x1x1x2 >output
  free_correlator 0.1 0.5 0 0 0 | matches relative 1e-9
  latqcd 3 pion gauge --kappa 0.11 --ranks 1x1x3x1 --comm mpi --boundary periodic \
    --source-slice 5 --smear-steps 3 --smear-weight 0.15 >output
  free_correlator 0.11 0 5 3 0.15 | matches relative 1e-9
}

# Nothing crosses an open boundary, so the correlator falls all the way to the last slice.
pion_stops_at_an_open_boundary() {
  sample ildg-64 0 2 2 2 8
  latqcd 2 pion gauge --kappa 0.1 --boundary open >output
  awk '$1 == "C" { if (slices++ && $3 >= last) rose = 1; last = $3 }
       END { exit rose || slices != 8 }' output || fail "it does not fall: $(cat output)"
}

exact_sums_give_the_same_bits() {
  sample ildg-64 1 6 2 2 4
  local run=(pion gauge --kappa 0.1 --smear-steps 2 --exact-sums)
  latqcd 1 "${run[@]}" >output
  grep -q '^C 3 ' output || fail "no correlator"
  latqcd 4 "${run[@]}" --ranks 2x2x1x1 | diff output -
  latqcd 5 "${run[@]}" --ranks 1x1x1x5 --comm mpi | diff output -
  LATCOMM_NODE_SIZE=2 latqcd 4 "${run[@]}" --ranks 4x1x1x1 | diff output -
}

pion_fails_without_convergence() {
  sample ildg-64 1 4 2 2 4
  refused "did not converge: after 3 iterations" 2 pion gauge --kappa 0.1 --max-iterations 3
  refused "did not converge" 1 pion gauge --kappa 0.1 --tolerance 1e-30 --max-iterations 300
  refused "did not converge" 1 pion gauge --kappa 1e200
}

# dslash_checks_itself RANKS GRID SIZE
dslash_checks_itself() {
  latqcd "$1" dslash --ranks "$2" --size "$3" --iterations 2 --rounds 2 --csv >output
  awk -F, -v run="$1,$2,$3" -v size="$3" '
    NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; split(size, extent, "x"); next }
    {
      methods = methods $1 " "
      flops = 660 * extent[1] * extent[2] * extent[3] * extent[4]
      ratio = $column["hop_seconds"] * $column["hop_gflops"] * 1e9 / flops
      share = $column["hop_comm_share"]
      if ($2 "," $3 "," $4 != run || (ratio - 1) ^ 2 > 1e-8 || share < 0 || share > 1) wrong = 1
    }
    END { exit wrong || methods != "latcomm mpi " }' output || fail "wrong rows: $(cat output)"
}

dslash_prints_a_table() {
  latqcd 2 dslash --size 4x4x4x4 --rounds 1 >output
  grep -q '^check ok' output || fail "no check"
  [[ $(grep -cE '^(hop|solver) +latcomm .*% +[0-9.]+x$' output) == 2 ]] || fail "no speed-ups"
}

"$@"
