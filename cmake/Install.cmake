# What `cmake --install` puts in place, and the Debian package of it.

if(NOT PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/LanewiseIr.cmake)
  return()
endif()

set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS lanewise)
if(NOT LANEWISE_CLIENT_ONLY)
  # The program looks for its engine beside itself.
  install(TARGETS lanewise-engine)
  install(FILES deploy/systemd/lanewise-server.service deploy/systemd/lanewise-worker.service
    DESTINATION lib/systemd/system)
  install(FILES deploy/systemd/lanewise.conf DESTINATION lib/sysusers.d)
  # `lanewise toolchains add` builds engines from these.
  set(sources ${CMAKE_INSTALL_DATADIR}/lanewise/source)
  install(FILES CMakeLists.txt DESTINATION ${sources})
  install(DIRECTORY cmake proto DESTINATION ${sources})
  install(DIRECTORY worker/analysis worker/codegen worker/engine DESTINATION ${sources}/worker)
endif()

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/lanewise)
install(TARGETS lanewise_client lanewise_rpc lanewise_proto)
install(FILES client/client.h client/config.h client/inputs.h client/origin.h client/project_inputs.h
  client/run_lines.h DESTINATION ${header_folder}/client)
install(FILES proto/channel.h proto/json.h proto/metrics.h DESTINATION ${header_folder}/proto)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/lanewise DESTINATION ${header_folder}
  FILES_MATCHING PATTERN *.h)
install(DIRECTORY proto/lanewise DESTINATION ${CMAKE_INSTALL_DATADIR}/lanewise/proto)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lanewise)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lanewise)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Lanewise)
configure_package_config_file(cmake/LanewiseConfig.cmake.in LanewiseConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS header_folder CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(LanewiseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/LanewiseIr.cmake ${PROJECT_BINARY_DIR}/LanewiseConfig.cmake
  ${PROJECT_BINARY_DIR}/LanewiseConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Lanewise maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Divergence analysis and regression tracking for AMD GPU kernels")
set(CPACK_PACKAGE_DESCRIPTION "Says what is divergent in a kernel, why, what it costs, and since when.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgrpc++-dev, libprotobuf-dev, nats-server, pkg-config")
if(LANEWISE_CLIENT_ONLY)
  set(CPACK_PACKAGE_NAME lanewise-client)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS lanewise)
else()
  set(CPACK_PACKAGE_NAME lanewise)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS lanewise-client)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/systemd/postinst)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
endif()
include(CPack)
