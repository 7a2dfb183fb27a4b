set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

set(protos)
set(message_sources)
foreach(name admin analysis comparison engine history metrics options report run service)
  list(APPEND protos ${CMAKE_CURRENT_SOURCE_DIR}/lanewise/v1/${name}.proto)
  list(APPEND message_sources
    ${generated}/lanewise/v1/${name}.pb.cc ${generated}/lanewise/v1/${name}.pb.h)
endforeach()
set(stub_sources
  ${generated}/lanewise/v1/service.grpc.pb.cc ${generated}/lanewise/v1/service.grpc.pb.h
  ${generated}/grpc/health/v1/health.pb.cc ${generated}/grpc/health/v1/health.pb.h)

add_custom_command(
  OUTPUT ${message_sources} ${stub_sources}
  COMMAND ${PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated} ${protos}
  COMMAND ${PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR} --grpc_out=${generated}
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} lanewise/v1/service.proto
  COMMAND ${PROTOC} -I${GRPC_PROTO_DIR} --cpp_out=${generated} grpc/health/v1/health.proto
  DEPENDS ${protos}
  COMMENT "Generating messages and stubs")

lanewise_layer(proto
  SOURCES ${message_sources} address.cc bulky.cc findings.cc graph.cc json.cc
          locations.cc metrics.cc text.cc
  USES third_party_base)
target_include_directories(lanewise_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)

# The engine has no use for gRPC, so what needs it is apart from the messages.
add_library(lanewise_rpc STATIC ${stub_sources} digest.cc rewrite.cc)
target_link_libraries(lanewise_rpc PUBLIC lanewise_proto third_party_grpc)
