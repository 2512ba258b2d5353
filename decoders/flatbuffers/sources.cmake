find_package(FlatBuffers REQUIRED)
# Public for the fixture writers, which build files from the same schemas.
target_link_libraries(${LAYER} PUBLIC flatbuffers::flatbuffers)

# Compiles the last of SCHEMAS, which includes the others, and embeds the binary schema as `name`.
# With HEADERS it also generates schemas/<stem>_generated.h.
function(add_flatbuffers_schema name)
  cmake_parse_arguments(ARG "HEADERS" "" "SCHEMAS" ${ARGN})
  list(TRANSFORM ARG_SCHEMAS PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
  list(GET ARG_SCHEMAS 0 first)
  list(GET ARG_SCHEMAS -1 root)
  cmake_path(GET first PARENT_PATH includes)
  cmake_path(GET root STEM stem)
  set(folder ${PROJECT_BINARY_DIR}/generated/schemas)
  add_custom_command(
    OUTPUT ${folder}/${name}/${stem}.bfbs
    COMMAND flatbuffers::flatc --no-warnings --binary --schema -I ${includes} -o ${folder}/${name} ${root}
    DEPENDS ${ARG_SCHEMAS})
  embed_file(${LAYER} ${name} ${folder}/${name}/${stem}.bfbs)
  if(ARG_HEADERS)
    add_custom_command(
      OUTPUT ${folder}/${stem}_generated.h
      COMMAND flatbuffers::flatc --no-warnings --cpp --scoped-enums --gen-name-strings --gen-all -I ${includes} -o ${folder} ${root}
      DEPENDS ${ARG_SCHEMAS})
    target_sources(${LAYER} PRIVATE ${folder}/${stem}_generated.h)
  endif()
endfunction()
