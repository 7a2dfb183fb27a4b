lanewise_layer(pool
  SOURCES elf_file.cc engine_files.cc engine_process.cc toolchain.cc remote_worker.cc worker_pool.cc
  USES lanewise_queue lanewise_rpc)
set_source_files_properties(engine_files.cc PROPERTIES
  COMPILE_DEFINITIONS LANEWISE_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
