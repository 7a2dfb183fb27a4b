include(dashboard/Dashboard.cmake)
add_subdirectory(http)

lanewise_layer(server
  SOURCES access.cc function_records.cc links.cc module_job.cc partition.cc requests.cc scheduler.cc
          server.cc service_admin.cc service_history.cc service_runs.cc
          tracking/causes.cc tracking/comparison.cc tracking/function_changes.cc tracking/gate.cc
          tracking/history.cc tracking/identity.cc tracking/isa_diff.cc tracking/pairing.cc
          tracking/regressions.cc tracking/sequence_diff.cc tracking/timeline.cc
          tracking/tracker_thread.cc tracking/value_changes.cc
  USES lanewise_proto
  PRIVATE_USES lanewise_http lanewise_storage lanewise_pool lanewise_queue ${GRPC_REFLECTION_ARCHIVE} lanewise_rpc)
