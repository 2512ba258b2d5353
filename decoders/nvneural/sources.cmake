find_package(pugixml REQUIRED)
target_link_libraries(${LAYER} PRIVATE pugixml::static)
