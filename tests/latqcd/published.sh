#!/usr/bin/env bash
# Tests of latqcd on other codes' files, which docs/latqcd.md lists.
# Usage: published.sh FOLDER CASE [ARGUMENT...]
folder=$(realpath "$1")
# shellcheck source=tests/latqcd/common.sh
source "$(dirname "$0")/common.sh"

# File, plaquette, link trace, checksum.
known="
lat.sample.l4444         0.5948501589472 0.6467587374190 ok 02352c05 d137321d
lat.sample.l4448         0.5690557243690 0.0692165900606 ok 13f3b413 161f7dde
lat.sample.l6666         0.6606482534523 0.9015920123166 ok 0c1d08f5 68164bef
lat.sample.l4444.ildg    0.5948501589472 0.6467587374190 ok 37affb9c 2fc07bbf
lat.sample.l4448.scidac  0.5690557243690 0.0692165900606 ok 1c5a6cb5 5dea327a
lat.sample.l4448.foreign 0.5690557243690 0.0692165900606 none
weak_field.lime          0.9948041322667 0.3794493487152 ok a2c41090 11193c39
bare.ildg                0.5658002268453 0.0076297576890 none
t_nersc.cfg              0.0382422893240 0.4630322098381 ok 717938df
lat.test.archive         0.5948501579308 0.6467587371285 ok ffc4bb26
nersc.l8t4b3360          0.5038664469496 0.0054060838579 ok b379560a"

# reads FILE RANKS...
reads() {
  local plaquette link_trace checksum options=()
  read -r _ plaquette link_trace checksum < <(grep "^$1 " <<<"$known")
  if [[ $1 == bare.ildg ]]; then options=(--extent 4x4x4x4); fi
  for ranks in "${@:2}"; do
    latqcd "$ranks" check "$folder/$1" "${options[@]}" >output
    has_line "checksum $checksum"
    printf 'plaquette %s\nlink_trace %s\n' "$plaquette" "$link_trace" | matches absolute 1e-13
  done
}

refuses_the_wrong_checksum() {
  refused "states 2e218ab1 2d188e6b, but its links give 72d77a0a 19447b24" \
    3 check "$folder/lat.sample.5p7"
}

planes_match_chroma() {
  latqcd 6 check "$folder/weak_field.lime" --ranks 3x1x2x1 >output
  printf 'plane %s %s\n' xy 0.994703733245322 xz 0.994926957486681 yz 0.994765044291907 \
    xt 0.994693320035353 yt 0.99485404921873 zt 0.994881689322207 | matches absolute 1e-13
}

point_pion() {
  latqcd 3 pion "$folder/lat.sample.l4448" --kappa 0.12 >output
  correlator 0.838643316762545 0.0405588800589973 0.00452167493352567 0.000621978174582638 \
    0.00017436269994552 0.000498665279326364 0.00385239304446512 0.0373235551952 |
    matches relative 1e-9
}

smeared_pion_on_any_grid() {
  local run=(pion "$folder/weak_field.lime" --kappa 0.11 --boundary open --source-slice 6
    --smear-steps 5 --exact-sums)
  latqcd 1 "${run[@]}" >output
  correlator 0.000171809638534064 0.000420969105594192 0.00103332200151086 0.0025387939070557 \
    0.00626143806225583 0.01651517863739 0.195116545587354 0.0165409060130105 |
    matches relative 1e-9
  latqcd 6 "${run[@]}" --ranks 3x1x1x2 | diff output -
}

"${@:2}"
