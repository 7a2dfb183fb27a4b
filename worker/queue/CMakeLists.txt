pkg_check_modules(nats REQUIRED QUIET IMPORTED_TARGET libnats)
lanewise_layer(queue
  SOURCES local_queue.cc nats_connection.cc nats_queue.cc
  USES lanewise_proto
  PRIVATE_USES lanewise_rpc PkgConfig::nats)
