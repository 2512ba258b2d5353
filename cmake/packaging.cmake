# What `cmake --install` copies, and the Debian package that CPack makes of it.
include(GNUInstallDirs)
set(data_folder ${CMAKE_INSTALL_DATADIR}/${PROJECT_NAME})

install(TARGETS weighbridge)
install(DIRECTORY samples DESTINATION ${data_folder})
install(DIRECTORY docs deploy TYPE DOC PATTERN .env EXCLUDE)  # Compose reads tokens from deploy/.env.
install(FILES README.md CHANGELOG.md TYPE DOC)

# Code that ends up inside the binary, from a static library or from headers, travels with its notice.
# They are not under share/doc, which slim images leave out.
set(notices ${data_folder}/notices)
set(packages_linked_in
  libarchive-dev libboost1.81-dev libbz2-dev libcli11-dev libdeflate-dev libflatbuffers-dev libfmt-dev liblzma-dev
  libpng-dev libprotobuf-dev libpugixml-dev libsimdjson-dev libspdlog-dev libssl-dev libtbb-dev libutfcpp-dev
  libxsimd-dev libzstd-dev rapidjson-dev zlib1g-dev)
foreach(package ${packages_linked_in})
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  if(EXISTS ${notice})
    install(FILES ${notice} DESTINATION ${notices} RENAME ${package}.txt)
  else()
    install(CODE "message(WARNING \"${notice} is missing: add that library's notice before you distribute this.\")")
  endif()
endforeach()

# The page's npm packages exist only once it has been built.
install(CODE "
  set(modules \"${PROJECT_BINARY_DIR}/web/node_modules\")
  set(notices \"\${CMAKE_INSTALL_PREFIX}/${notices}\")")
install(CODE [[
  file(GLOB licences RELATIVE "${modules}" "${modules}/*/LICENSE*" "${modules}/@*/*/LICENSE*")
  foreach(licence ${licences})
    cmake_path(GET licence PARENT_PATH package)
    file(INSTALL "${modules}/${licence}" DESTINATION "${notices}/npm/${package}")
  endforeach()]])

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Weighbridge developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Reads a model's weights and tells whether they are healthy, what a conversion
did to them and what a quantization would cost. One program is the command
line, the HTTP API and the web page.")
include(CPack)
