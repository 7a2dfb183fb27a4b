include(dashboard/Dashboard.cmake)
add_subdirectory(http)

pkg_check_modules(prometheus REQUIRED QUIET IMPORTED_TARGET prometheus-cpp-core)
lanewise_layer(server
  SOURCES access.cc credentials.cc deliveries.cc fleet.cc function_records.cc links.cc
          module_job.cc partition.cc requests.cc scheduler.cc scheduler_tasks.cc server.cc
          service_admin.cc service_history.cc service_runs.cc telemetry.cc worker_service.cc
          tracking/causes.cc tracking/comparison.cc tracking/function_changes.cc tracking/gate.cc
          tracking/history.cc tracking/identity.cc tracking/isa_diff.cc tracking/pairing.cc
          tracking/regressions.cc tracking/run_names.cc tracking/sequence_diff.cc
          tracking/symptom.cc tracking/timeline.cc tracking/tracker_thread.cc
          tracking/value_changes.cc
  USES lanewise_proto lanewise_queue
  PRIVATE_USES lanewise_http lanewise_pool lanewise_storage PkgConfig::prometheus
               ${GRPC_REFLECTION_ARCHIVE} lanewise_rpc)
lanewise_precompile(server <lanewise/v1/service.grpc.pb.h> <lanewise/v1/engine.pb.h>)
