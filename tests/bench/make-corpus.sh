#!/usr/bin/env bash
# Compiles packaged OpenCL programs to bitcode, for the benchmark and the parity check.
# The output is under those programs' licences: do not commit it.
#
#   make-corpus.sh DIR [GPU]
#
#   small/    piglit's execution tests: many modules of a few tiny kernels
#   medium/   darktable's kernels
#   large/    three of hashcat's modules: few functions, seconds each
#   edit/     darktable's basic.cl with one kernel changed
#   debug/    basic.cl with -g; debug-edit/ has the same change, and a new first line
set -euo pipefail

corpus=$(realpath -m "${1:?usage: make-corpus.sh DIR [GPU]}")
gpu=${2:-gfx1100}
unpacked=$corpus/.packages
command -v micromamba >/dev/null || {
  echo "micromamba is needed, to get ROCm's device libraries from conda-forge" >&2
  exit 1
}

if [[ ! -d $unpacked ]]; then
  mkdir -p "$unpacked.part"
  cd "$unpacked.part"
  for package in darktable hashcat-data piglit; do
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package"
    dpkg-deb --extract "$package"_*.deb .
  done
  micromamba create --yes --quiet --no-deps --prefix "$PWD/rocm" --channel conda-forge \
    rocm-device-libs=6.4.3
  mv "$unpacked.part" "$unpacked"
fi

# build SET SOURCE [FLAG...] compiles from the source's folder, so that its path is not in the IR.
build() {
  local name
  name=$(basename "$2")
  mkdir -p "$corpus/$1"
  (cd "$(dirname "$2")" && clang-22 --target=amdgcn-amd-amdhsa -mcpu="$gpu" -cl-std=CL1.2 -O3 -w \
    --rocm-device-lib-path="$unpacked/rocm/lib/amdgcn/bitcode" -I. "${@:3}" \
    -c -emit-llvm "$name" -o "$corpus/$1/${name%.cl}.bc")
}

for source in "$unpacked"/usr/lib/*/piglit/tests/cl/program/execute/{,builtin/atomic/}*.cl; do
  build small "$source" 2>/dev/null || echo "left out $(basename "$source"): not OpenCL 1.2"
done

kernels=$unpacked/usr/share/darktable/kernels
for source in "$kernels"/*.cl; do build medium "$source"; done
build debug "$kernels/basic.cl" -g

edited=$unpacked/edited/basic.cl
cp -rT "$kernels" "$(dirname "$edited")"
sed '/((pixel - black ) \* scale)/s/pixel - black/pixel + black/' "$kernels/basic.cl" >"$edited"
if cmp --silent "$kernels/basic.cl" "$edited"; then
  echo "darktable's basic.cl no longer has the line to edit" >&2
  exit 1
fi
build edit "$edited"
sed -i '1i // Every line below has moved.' "$edited"
build debug-edit "$edited" -g

hashcat=$unpacked/usr/share/hashcat/OpenCL
settings=(
  ATTACK_EXEC=11 ATTACK_KERN=0 ATTACK_MODE=0 DEVICE_TYPE=4 DGST_ELEM=4 DGST_R0=0 DGST_R1=3 DGST_R2=2
  DGST_R3=1 HAS_VPERM=1 INCLUDE_PATH="$hashcat" KERNEL_STATIC KERN_TYPE=0 LOCAL_MEM_TYPE=1
  'M2S(x)=XM2S(x)' VECT_SIZE=1 VENDOR_ID=1 'XM2S(x)=#x'
)
for name in m00000_a0-pure m00100_a3-optimized m01400_a1-pure; do
  build large "$hashcat/$name.cl" "${settings[@]/#/-D}"
done
echo "$(find "$corpus" -name '*.bc' -not -path "$unpacked/*" | wc -l) modules in $corpus"
