#!/usr/bin/env bash
# Fuzzes the gauge file readers. Needs clang with libFuzzer (Debian: clang, libclang-rt-dev).
# Usage: tests/latqcd/fuzz.sh [SECONDS]    The corpus and any findings stay in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=build/fuzz
mkdir -p $out/corpus

compile=(clang -g -O1 -D_GNU_SOURCE -Ibenchmarks)
"${compile[@]}" tests/latqcd/{write_sample,sample}.c benchmarks/latqcd/gauge/random.c -lm -lz \
  -o $out/write_sample
"${compile[@]}" '-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all \
  tests/latqcd/any_bytes.c benchmarks/latqcd/format/*.c -lz -o $out/fuzz

for kind in milc-{big,little} nersc-{32-big,64-little} ildg-{64,bare} scidac-32; do
  $out/write_sample "$out/corpus/$kind" "$kind" 1 1 1 1 2 >/dev/null
done
$out/write_sample $out/corpus/openqcd openqcd 1 2 2 2 2 >/dev/null
$out/fuzz -max_total_time="${1:-60}" -timeout=5 -artifact_prefix=$out/ $out/corpus
