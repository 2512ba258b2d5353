add_layer(server EXCLUDE "/server/main.cpp$")
target_link_libraries(${LAYER} PUBLIC weighbridge_api)

add_executable(weighbridge main.cpp)
target_link_libraries(weighbridge PRIVATE ${LAYER})
set_target_properties(weighbridge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
