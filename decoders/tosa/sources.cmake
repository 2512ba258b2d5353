# One structure, compiled with each numbering.
add_flatbuffers_schema(tosa_v0_schema SCHEMAS v0/tosa_numbering.fbs tosa.fbs)
add_flatbuffers_schema(tosa_v1_schema HEADERS SCHEMAS v1/tosa_numbering.fbs tosa.fbs)
foreach(version 0_80 1_0 1_1)
  embed_file(${LAYER} tosa_operators_${version} operators_${version}.txt)
endforeach()
