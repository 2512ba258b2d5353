# Static where Debian offers it: each shared library adds to the start of every command.
set(Boost_USE_STATIC_LIBS ON)
set(OPENSSL_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_library(DEFLATE_ARCHIVE libdeflate.a REQUIRED)

add_layer(server EXCLUDE "/server/main.cpp$")
target_link_libraries(${LAYER}
  PUBLIC weighbridge_api
  PRIVATE Boost::url OpenSSL::Crypto CLI11::CLI11 spdlog::spdlog_header_only ${DEFLATE_ARCHIVE})
target_link_options(${LAYER} INTERFACE -Wl,--build-id=sha1)  # It keys the cache of results.
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS WEIGHBRIDGE_VERSION="${PROJECT_VERSION}")

add_executable(weighbridge main.cpp)
target_link_libraries(weighbridge PRIVATE ${LAYER})
set_target_properties(weighbridge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
