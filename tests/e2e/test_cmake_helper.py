"""cmake/LanewiseIr.cmake gives the IR of the code that the target ships."""

import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, analyze, functions, note_kinds, write

sys.path.insert(0, str(ROOT))
from tests.parity import llc_output  # noqa: E402

BODY = """{
  unsigned id = __builtin_amdgcn_workitem_id_x();
  float sum = 0;
  for (int i = 0; i < STEPS; ++i) sum += in[i * id + sizeof(LABEL)] / (SCALE + OWN);
  out[id] = sum;
}
"""
HIP = '#include "scale.h"\nextern "C" __attribute__((global)) void %s(float* in, float* out) '
OPENCL = '#include "scale.h"\nkernel void %s(global float* in, global float* out) '
FLAGS = ["-O3", "-nogpulib", "-nogpuinc", "-ffast-math", "-DSTEPS=5", '-DLABEL="a b"', "-DOWN=2",
         "-Imy project/include"]
PROJECT = f"""
cmake_minimum_required(VERSION 3.21)
project(Kernels CXX)
include("{ROOT}/cmake/LanewiseIr.cmake")
add_library(settings INTERFACE)
target_include_directories(settings INTERFACE include)
target_compile_definitions(settings INTERFACE STEPS=5 "LABEL=\\"a b\\"")
target_compile_options(settings INTERFACE "SHELL:-nogpulib -nogpuinc" -ffast-math
  "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip>" $<$<COMPILE_LANGUAGE:CXX>:--offload-arch=gfx942>
  $<$<COMPILE_LANGUAGE:CXX>:--offload-arch=gfx900>)
set(sources z/k.hip a/k.hip k.cl)
add_library(kernels OBJECT ${{sources}} host.cpp)
set_source_files_properties(z/k.hip a/k.hip PROPERTIES LANGUAGE CXX)
set_source_files_properties(${{sources}} PROPERTIES COMPILE_DEFINITIONS OWN=2)
target_link_libraries(kernels PRIVATE settings)
lanewise_add_ir(ir TARGET kernels OPENCL_COMPILER clang-22)
"""
KERNELS = {"z/k.hip": "last", "a/k.hip": "first", "k.cl": "open"}


def configure(gpus, *options):
    return subprocess.run(
        ["cmake", "-S", "my project", "-B", "out", "-DCMAKE_CXX_COMPILER=clang++-22",
         "-DCMAKE_BUILD_TYPE=Release", f"-DGPU_TARGETS={gpus}", *options],
        stderr=subprocess.PIPE, text=True)


def build():
    subprocess.run(["cmake", "--build", "out", "--target", "ir"], check=True)
    return {str(path.relative_to("out/ir")) for path in Path("out/ir").rglob("*") if path.is_file()}


def assert_ships(source, gpu):
    module = analyze(f"out/ir/{gpu.replace(':', '_')}/{source}.bc")
    assert not note_kinds(module)
    ours = functions(module)[KERNELS[source]]
    assert any(value["name"].startswith("%out") for value in ours["values"])
    assert 5 in {value.get("location", {}).get("line") for value in ours["values"]}
    language = (["-x", "cl", "-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}"] if ".cl" in source
                else ["-x", "hip", "--offload-device-only", f"--offload-arch={gpu}"])
    shipped = subprocess.check_output(
        ["clang-22", *language, *FLAGS, "-S", f"my project/{source}", "-o", "-"], text=True)
    theirs = llc_output.read_functions(shipped)[KERNELS[source]]
    assert llc_output.instructions(ours["isa"])[1:] == theirs.code
    return theirs.code


@pytest.fixture(autouse=True)
def project(own_directory):
    write("my project/CMakeLists.txt", PROJECT)
    write("my project/include/scale.h", "#define SCALE 3\n")
    write("my project/host.cpp", "int main() {}\n")
    for source, name in KERNELS.items():
        write(f"my project/{source}", (OPENCL if ".cl" in source else HIP) % name + BODY)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_each_source_and_gpu_has_the_code_that_ships(generator):
    done = configure("gfx942;gfx90a:xnack+", "-G", generator)
    assert done.returncode == 0, done.stderr
    assert build() == {f"{gpu}/{source}.bc" for gpu in ("gfx942", "gfx90a_xnack+")
                       for source in KERNELS}
    before = {(source, gpu): assert_ships(source, gpu)
              for source in KERNELS for gpu in ("gfx942", "gfx90a:xnack+")}

    write("my project/include/scale.h", "#define SCALE 7\n")
    configure("gfx942")
    assert build() == {f"gfx942/{source}.bc" for source in KERNELS}
    for source in KERNELS:
        assert assert_ships(source, "gfx942") != before[source, "gfx942"]


def test_the_gpu_is_never_guessed():
    done = configure("", "-GNinja")
    assert done.returncode != 0 and "pass GPUS" in done.stderr


def test_hip_needs_clang():
    done = configure("gfx942", "-GNinja", "-DCMAKE_CXX_COMPILER=g++")
    assert done.returncode != 0 and "HIP needs Clang" in done.stderr
