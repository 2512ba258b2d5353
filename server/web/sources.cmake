# Builds the page with esbuild and links it in. Nothing is written to the source tree.
find_program(NODE NAMES node nodejs REQUIRED)
find_program(NPM npm REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)

# Installs web/'s locked packages in `folder`, passing the other arguments to npm, and leaves `folder`/installed.
function(install_web_packages folder)
  # The copies are touched only when the content differs, so a fresh checkout of the same lock installs nothing.
  configure_file(${PROJECT_SOURCE_DIR}/web/package-lock.json ${folder}/package-lock.json COPYONLY)
  configure_file(${PROJECT_SOURCE_DIR}/web/package.json ${folder}/package.json COPYONLY)
  add_custom_command(
    OUTPUT ${folder}/installed
    COMMAND ${NPM} ci --ignore-scripts --prefer-offline --no-audit --no-fund --no-update-notifier --loglevel=error ${ARGN}
    COMMAND ${CMAKE_COMMAND} -E touch installed
    WORKING_DIRECTORY ${folder}
    DEPENDS ${folder}/package-lock.json
    COMMENT "Installing npm packages in ${folder}")
endfunction()

set(web_build ${PROJECT_BINARY_DIR}/web)
install_web_packages(${web_build} --omit=dev)

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
add_custom_command(
  OUTPUT ${web_build}/page.pack
  COMMAND ${NODE} ${web}/build.js page.pack
  WORKING_DIRECTORY ${web_build}
  DEPENDS ${web_build}/installed ${web_sources} ${web}/build.js ${web}/tsconfig.json ${web}/index.html ${web}/docs.html
          ${web}/icon.svg ${PROJECT_SOURCE_DIR}/api/openapi.yaml ${PROJECT_SOURCE_DIR}/samples/sample.tflite
  COMMENT "Bundling the web page")
embed_file(${LAYER} web_page ${web_build}/page.pack)
