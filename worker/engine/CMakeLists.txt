lanewise_layer(engine
  SOURCES request_loop.cc sandbox.cc
  USES lanewise_codegen third_party_seccomp)

add_executable(lanewise-engine main.cc)
target_link_libraries(lanewise-engine PRIVATE lanewise_engine)
# Relocating LLVM's tables would double the time that an engine takes to start.
target_link_options(lanewise-engine PRIVATE -no-pie)

foreach(target lanewise_analysis lanewise_codegen lanewise_engine lanewise-engine)
  # LLVM is built without RTTI by default, and a class derived from one of its must then be too.
  target_compile_options(${target} PRIVATE -fno-rtti)
endforeach()
if(LANEWISE_ENGINE_ONLY)
  lanewise_record_llvm(lanewise-engine)
endif()
