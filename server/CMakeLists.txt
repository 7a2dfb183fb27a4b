lanewise_layer(server
  SOURCES module_job.cc partition.cc requests.cc scheduler.cc server.cc service.cc
  USES lanewise_proto
  PRIVATE_USES lanewise_storage lanewise_pool lanewise_queue ${GRPC_REFLECTION_ARCHIVE} lanewise_rpc)
