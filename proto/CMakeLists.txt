set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# lanewise_messages(SOURCES NAME...) generates the code of .proto files, and lists it in SOURCES.
function(lanewise_messages sources)
  list(TRANSFORM ARGN REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/lanewise/v1/\\1.proto"
    OUTPUT_VARIABLE protos)
  list(TRANSFORM ARGN REPLACE "(.+)" "${generated}/lanewise/v1/\\1.pb.cc" OUTPUT_VARIABLE code)
  list(TRANSFORM ARGN REPLACE "(.+)" "${generated}/lanewise/v1/\\1.pb.h" OUTPUT_VARIABLE headers)
  add_custom_command(
    OUTPUT ${code} ${headers}
    COMMAND ${PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated} ${protos}
    DEPENDS ${protos}
    COMMENT "Generating messages")
  set(${sources} ${code} ${headers} PARENT_SCOPE)
endfunction()

# What an engine needs.
lanewise_messages(message_sources analysis engine metrics options report)
list(APPEND message_sources
  bulky.cc findings.cc graph.cc llc_options.cc locations.cc metrics.cc text.cc)
if(NOT LANEWISE_ENGINE_ONLY)
  lanewise_messages(service_sources admin comparison config history run service worker)
  list(APPEND message_sources ${service_sources} address.cc json.cc log.cc)
endif()

lanewise_layer(proto SOURCES ${message_sources} USES third_party_base)
target_include_directories(lanewise_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
if(LANEWISE_ENGINE_ONLY)
  return()
endif()

set(stub_sources
  ${generated}/lanewise/v1/service.grpc.pb.cc ${generated}/lanewise/v1/service.grpc.pb.h
  ${generated}/lanewise/v1/worker.grpc.pb.cc ${generated}/lanewise/v1/worker.grpc.pb.h
  ${generated}/grpc/health/v1/health.pb.cc ${generated}/grpc/health/v1/health.pb.h)
add_custom_command(
  OUTPUT ${stub_sources}
  COMMAND ${PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR} --grpc_out=${generated}
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}
          lanewise/v1/service.proto lanewise/v1/worker.proto
  COMMAND ${PROTOC} -I${GRPC_PROTO_DIR} --cpp_out=${generated} grpc/health/v1/health.proto
  DEPENDS lanewise/v1/service.proto lanewise/v1/worker.proto
  COMMENT "Generating stubs")

# The engine has no use for gRPC, so what needs it is apart from the messages.
add_library(lanewise_rpc STATIC ${stub_sources} channel.cc digest.cc rewrite.cc)
target_link_libraries(lanewise_rpc PUBLIC lanewise_proto third_party_grpc)
