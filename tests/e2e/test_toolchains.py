"""Toolchains are listed, added and removed, and one whose LLVM was rebuilt is noticed."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BLUR, LANEWISE, ROOT, TRIPLE, analyze, functions, kernel, report, run, write

ENGINES = Path(LANEWISE).parent

# A tree with the shape of LLVM's, and an engine for it, both of which build in a moment.
LLVM = """
cmake_minimum_required(VERSION 3.25)
project(Llvm CXX)
add_library(LLVMSupport support.cc)
set(components LLVMAMDGPUAsmParser LLVMAMDGPUCodeGen)
foreach(component IN LISTS components)
  add_library(${component} component.cc)
  target_link_libraries(${component} PUBLIC LLVMSupport)
endforeach()
export(TARGETS LLVMSupport ${components} FILE lib/cmake/llvm/LLVMExports.cmake)
file(WRITE ${PROJECT_BINARY_DIR}/lib/cmake/llvm/LLVMConfig.cmake "
  include(\\"${PROJECT_BINARY_DIR}/lib/cmake/llvm/LLVMExports.cmake\\")
  set(LLVM_VERSION_MAJOR 21)
  set(LLVM_TARGETS_TO_BUILD ${TARGETS})
  set(LLVM_INCLUDE_DIRS \\"${PROJECT_SOURCE_DIR}/include\\")
  macro(llvm_map_components_to_libnames out)
    set(\\${out} ${components})
  endmacro()")
"""
ENGINE = """
cmake_minimum_required(VERSION 3.25)
project(Engine CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(cmake/Llvm.cmake)
add_executable(lanewise-engine main.cc)
target_link_libraries(lanewise-engine third_party_llvm -Wl,--as-needed)
lanewise_record_llvm(lanewise-engine)
"""
MAIN = r"""#include "llvm/Answer.h"
asm(".pushsection .note.lanewise,\"a\",%note\n.balign 4\n.long 9,0,1\n.asciz \"Lanewise\"\n"
    ".balign 4\n.popsection");
int main() { return Answer(); }
"""


def listed(*options):
    answer = json.loads(run("toolchains", "--format", "json", *options).stdout)
    return {toolchain["name"]: toolchain for toolchain in answer["toolchains"]}


def build_llvm(support, *options):
    write("my llvm/support.cc", support)
    subprocess.run(["cmake", "-S", "my llvm", "-B", "my tree", "-GNinja", *options], check=True)
    subprocess.run(["ninja", "-C", "my tree"], check=True)


def add_tree(*options, status=0):
    write("my llvm/CMakeLists.txt", LLVM)
    write("my llvm/include/llvm/Answer.h", "int Answer();\n")
    write("my llvm/component.cc", "int Support();\nint Answer() { return Support(); }\n")
    build_llvm("int Support() { return 1; }\n", "-DTARGETS=AMDGPU", *options)
    write("source/CMakeLists.txt", ENGINE)
    write("source/main.cc", MAIN)
    shutil.copytree(ROOT / "cmake", "source/cmake")
    return run("toolchains", "add", "mine", "my tree", "--source", "source", status=status)


SECOND_SUPPORT = "int more[1000] = {2};\nint Support() { return more[0]; }\n"


def test_a_static_tree_that_was_rebuilt_is_refused_until_its_engine_is():
    add_tree()
    first = listed()["mine"]
    build_llvm(SECOND_SUPPORT)
    assert "libLLVMSupport.a" in listed()["mine"]["problem"]
    refusal = run("analyze", BLUR, "--toolchain", "mine", status=3).stderr
    assert "lanewise toolchains update mine" in refusal

    run("toolchains", "update", "mine")
    second = listed()["mine"]
    assert not second["problem"] and second["fingerprint"] != first["fingerprint"]
    assert subprocess.run([second["engine"]]).returncode == 2


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_the_fingerprint_covers_shared_libraries(build_id):
    add_tree("-DBUILD_SHARED_LIBS=ON", f"-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--build-id={build_id}")
    first = listed()["mine"]
    assert first["fingerprint"] and listed()["mine"] == first
    build_llvm("int Support() { return 2; }\n")
    second = listed()["mine"]
    assert not second["problem"] and second["fingerprint"] != first["fingerprint"]

    write("my llvm/include/llvm/Answer.h", "int Answer();\nint Other();\n")
    assert "Answer.h" in listed()["mine"]["problem"]
    run("toolchains", "update", "mine")
    Path("my tree/libLLVMSupport.so").unlink()
    assert "needs libLLVMSupport.so" in listed()["mine"]["problem"]


def test_a_tree_without_the_target_is_refused():
    assert "LLVM_TARGETS_TO_BUILD" in add_tree("-DTARGETS=X86", status=2).stderr
    assert "mine" not in listed()


def test_an_engine_that_was_replaced_is_never_served_old_results(serve):
    shutil.copy(ENGINES / "lanewise-engine", "engine")
    run("toolchains", "add", "mine", "engine")
    server = serve()
    assert listed("--server", server.address) == listed()
    write("k.ll", TRIPLE + kernel())

    def compiled():
        result = report("k.ll", "--mcpu=gfx900", "--toolchain=mine", "--server", server.address)
        return (result["modules"][0]["target"]["llvm_version"][:2],
                result["work"]["compiled_functions"])

    assert [compiled(), compiled()] == [("22", 1), ("22", 0)]
    Path("engine").unlink()
    shutil.copy(ENGINES / "lanewise-engine-llvm-19", "engine")
    assert compiled() == ("19", 1)

    assert "server's machine" in run(
        "toolchains", "remove", "mine", "--server", server.address, status=2).stderr
    run("toolchains", "remove", "mine")
    assert Path("engine").exists()
    assert {name: toolchain["is_default"] for name, toolchain in listed().items()} == {
        "llvm-19": False, "llvm-22": True}


@pytest.mark.parametrize("words, message", [
    (["add", "../up", LANEWISE], "a toolchain's name"),
    (["add", "llvm-22", LANEWISE], "already"),
    (["add", "mine", LANEWISE], "is not a lanewise-engine"),
    (["add", "mine", BLUR], "not a 64-bit ELF"),
    (["add", "mine", "missing"], "No such file"),
    (["add", "mine", "."], "LLVMConfig.cmake"),
    (["add", "mine"], "add NAME PATH"),
    (["remove", "llvm-22"], "part of this installation"),
    (["remove", ".."], "no toolchain"),
    (["update", "mine"], "no toolchain"),
])
def test_a_wrong_call_says_why(words, message):
    assert message in run("toolchains", *words, status=2).stderr
    assert listed().keys() == {"llvm-19", "llvm-22"}


def test_llvm_19_gives_each_function_its_own_figures():
    write("k.ll", TRIPLE + "@lds = addrspace(3) global [10000 x i32] poison\ndeclare void @f()\n"
          + kernel("plain") + kernel("calls", body="call void @f()")
          + kernel("shares", body="store volatile i32 1, ptr addrspace(3) @lds"))
    found = functions(analyze("k.ll", "--mcpu=gfx900", "--toolchain=llvm-19"))
    assert {name: (function["uses_dynamic_stack"], "ds_write" in function["isa"])
            for name, function in found.items()} == {
        "plain": (False, False), "calls": (True, False), "shares": (False, True)}
    assert found["shares"]["occupancy_limit"] == "OCCUPANCY_LIMIT_LDS"
    assert all(function["metrics"]["sgprs"] > 0 for function in found.values())
