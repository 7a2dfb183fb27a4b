lanewise_layer(http
  SOURCES assets.cc connection.cc gateway.cc generic_call.cc listener.cc origin_policy.cc site.cc
          socket.cc
  USES lanewise_proto lanewise_pool
  PRIVATE_USES lanewise_rpc)
target_include_directories(lanewise_http SYSTEM PRIVATE ${BEAST_INCLUDE_DIR})

add_dependencies(lanewise_http lanewise_dashboard)
set_source_files_properties(assets.cc PROPERTIES
  COMPILE_DEFINITIONS LANEWISE_DASHBOARD_DIR="${dashboard_dir}"
  OBJECT_DEPENDS "${dashboard_files}")
