# Makes the library weighbridge_<name> from every source below the current folder, except those that match EXCLUDE.
# A subfolder with a sources.cmake adds its own packages and generated code to the target ${LAYER}.
macro(add_layer name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "" ${ARGN})
  set(LAYER weighbridge_${name})
  file(GLOB_RECURSE layer_sources CONFIGURE_DEPENDS *.cpp)
  if(ARG_EXCLUDE)
    list(FILTER layer_sources EXCLUDE REGEX ${ARG_EXCLUDE})
  endif()
  add_library(${LAYER} STATIC ${layer_sources})
  target_include_directories(${LAYER} PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(${LAYER} SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
  file(GLOB layer_additions CONFIGURE_DEPENDS */sources.cmake)
  foreach(addition ${layer_additions})
    include(${addition})
  endforeach()
endmacro()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)

# Links `file` into `target`. Source gets it with: namespace weighbridge::embedded { std::string_view <name>(); }
function(embed_file target name file)
  set(source ${PROJECT_BINARY_DIR}/generated/embedded/${name}.cpp)
  cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${source} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(${target} PRIVATE ${source})
endfunction()
