lanewise_layer(pool
  SOURCES engine_process.cc toolchain.cc worker_pool.cc
  USES lanewise_proto lanewise_queue)
