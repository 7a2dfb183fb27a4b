#!/usr/bin/env bash
# run.sh BUILD [SECONDS [PARSER...]] fuzzes each parser for that much CPU time. Its corpus, its log
# and any input that breaks it stay in BUILD/fuzz/PARSER.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
seconds=${2:-600}
parsers=("${@:3}")
if ((${#parsers[@]} == 0)); then
  all=$("$build/bin/fuzz")
  mapfile -t parsers <<<"$all"
fi

# request LETTER MESSAGE TEXT adds a seed for tests/fuzz/requests.cc.
request() {
  { printf %s "$1" && protoc -I"$root/proto" --encode="lanewise.v1.$2" lanewise/v1/service.proto \
    <<<"$3"; } >"corpus/seed-$1"
}

seed() {
  case $1 in
  addresses) printf 'https://[::1]:7451' ;;
  assembly)
    "$build/bin/lanewise" compile "$root/examples/blur.ll" --db seed.db -o - |
      sed -nE '1,12p; /^\.L|^; (%bb|Num|Occ)|\.loc|\.set blur|s_cbranch|s_endpgm/p'
    ;;
  config) awk '/^```/ { inside = /toml/; next } inside' "$root/docs/gate.md" ;;
  demangled-name) printf 'void (anonymous namespace)::a<b::c<1>>::operator<(float*)' ;;
  elf) cat /bin/true ;;
  git-log) printf 'ab12\ntree cd34\nparent ef56\nparent 7890\n\n    Subject\n\n    Body\n\0ef56\n' ;;
  http)
    printf 'GET /a?b HTTP/1.0\r\nConnection: keep-alive\r\nA: 1\r\na: 2\r\n\r\n'
    printf 'POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\nhi'
    printf 'POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nhi\r\n0\r\nT: 1\r\n\r\n'
    ;;
  input-file) printf '\xff\xfe#\0\r\0\n\0-\0-\0-\0\n\0' ;;
  instruction) printf '%s' '%"a b" = call i32 @0(metadata !3, ptr @"x!1") #2, !dbg !7' ;;
  request)
    local run='run { name: "bbbb" only { gpu: "gfx900" toolchain: "llvm-22" } }'
    local id='{ module: "spill" function: "hold" configuration: "gfx900 llvm-22" }'
    local policy='policy { rules { check: "vgprs" module: "s*" function: "h?ld" allow_percent: 5 } }'
    request a AcceptRegressionRequest 'id: 1 note: "fine"'
    request c CompareRequest "before { name: '1' } after { name: 'main' } only $id $policy
      with_flips: true with_isa_diff: true context_lines: 2 max_functions: 1"
    request f GetFunctionRequest "$run id $id"
    request h HistoryRequest "$run id $id metrics: 'vgprs' max_runs: 2"
    request l ListRunsRequest 'branch: "main" page_size: 1 page_token: "3"'
    request q QueryRequest "$run earlier_runs: 2 conditions: 'vgprs>=8' name: 'h*' module: 'sp'
      findings: 'uniform-load-not-scalar' opcode: 's_*' order_by: 'sgprs' page_token: '1'"
    request r GetRunRequest "$run"
    request s Origin "commit: 'c' branch: 'b' main_head: 'bbbb33' ci_url: 'https://ci' shard: 1
      shards: 1 commits { id: 'c' parents: ['aaaa22', 'd'] } commits { id: 'd' parents: 'c' } $policy"
    ;;
  run-lines)
    echo "; RUN: sed 's/A/1/g' %s | not --crash llc -mtriple=amdgcn -mcpu gfx900 -O0 \\"
    echo '; RUN:   -global-isel -o - 2>&1 | FileCheck %s && %if x %{ llc -march=amdgcn < %s %}'
    echo '; XFAIL: *'
    ;;
  sidecar) echo '{"target": {"backend": "hip", "arch": "gfx942", "warp_size": 64}, "name": "k",
    "shared": 4096, "num_warps": 4, "waves_per_eu": 2}' ;;
  target)
    printf '%s\n' gfx90a:sramecc+:xnack- +wavefrontsize64,cumode gfx90a gfx90a -xnack ww -print=0x123456
    ;;
  esac
}

for parser in "${parsers[@]}"; do
  mkdir -p "$build/fuzz/$parser/corpus"
  cd "$build/fuzz/$parser"
  seed "$parser" >corpus/seed
  # A search for leaks while gRPC's threads come and go finds those threads.
  leaks=1
  [[ $parser != request ]] || leaks=0
  # libFuzzer's own limit counts wall time, which says little on a busy machine.
  status=0
  {
    TMPDIR=$PWD LANEWISE_PARSER=$parser prlimit --cpu="$seconds": --core=0 \
      "$build/bin/fuzz" -timeout=30 -close_fd_mask=3 -detect_leaks=$leaks corpus || status=$?
  } 2>log
  rm -rf lanewise-test-*
  ((status == 128 + $(kill -l XCPU))) || { tail -n 40 log && exit 1; }
  echo "$parser: $(grep '^#' log | tail -n 1 | cut -f 1 | tr -d '#') inputs or more, and no fault"
done
