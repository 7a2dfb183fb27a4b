#!/usr/bin/env bash
# run.sh BUILD [SECONDS [PARSER...]] fuzzes each parser for that long. Its corpus, its log and any
# input that breaks it stay in BUILD/fuzz/PARSER.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
seconds=${2:-600}
parsers=("${@:3}")
if ((${#parsers[@]} == 0)); then
  all=$("$build/bin/fuzz")
  mapfile -t parsers <<<"$all"
fi

seed() {
  case $1 in
  addresses) printf 'https://[::1]:7451' ;;
  assembly)
    "$build/bin/lanewise" compile "$root/examples/blur.ll" --db seed.db -o - |
      sed -nE '1,12p; /^\.L|^; (%bb|Num|Occ)|\.loc|\.set blur|s_cbranch|s_endpgm/p'
    ;;
  config) awk '/^```/ { inside = /toml/; next } inside' "$root/docs/gate.md" ;;
  elf) cat /bin/true ;;
  instruction) printf '%s' '%"a b" = call i32 @0(metadata !3, ptr @"x!1") #2, !dbg !7' ;;
  run-lines)
    echo "; RUN: sed 's/A/1/g' %s | not --crash llc -mtriple=amdgcn -mcpu gfx900 -O0 \\"
    echo '; RUN:   -global-isel -o - 2>&1 | FileCheck %s && %if x %{ llc -march=amdgcn < %s %}'
    echo '; XFAIL: *'
    ;;
  sidecar) echo '{"target": {"backend": "hip", "arch": "gfx942", "warp_size": 64}, "name": "k",
    "shared": 4096, "num_warps": 4, "waves_per_eu": 2}' ;;
  esac
}

for parser in "${parsers[@]}"; do
  mkdir -p "$build/fuzz/$parser/corpus"
  cd "$build/fuzz/$parser"
  seed "$parser" >corpus/seed
  LANEWISE_PARSER=$parser "$build/bin/fuzz" -max_total_time="$seconds" -timeout=30 corpus 2>log ||
    { tail -n 40 log && exit 1; }
  echo "$parser: $(tail -n 1 log)"
done
