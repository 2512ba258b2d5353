# The page's tests, run by Playwright in the Chromium that is on PATH.
install_web_packages(${CMAKE_CURRENT_BINARY_DIR} --include=dev)
add_custom_target(web_tests DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/installed weighbridge)
add_dependencies(tests web_tests)

set(modules ${CMAKE_CURRENT_BINARY_DIR}/node_modules)
add_test(NAME web COMMAND ${NODE} ${modules}/@playwright/test/cli.js test --config ${CMAKE_CURRENT_SOURCE_DIR}
                          --output ${CMAKE_CURRENT_BINARY_DIR}/results)
set_tests_properties(web PROPERTIES ENVIRONMENT "WEIGHBRIDGE_BINARY=$<TARGET_FILE:weighbridge>;NODE_PATH=${modules}")
