# Of several copies of an inline function the linker keeps the first. Outside its own namespace, a wide build may
# therefore define only what the narrowest defines too, or code for any processor could end up calling AVX.
cmake_minimum_required(VERSION 3.25)

function(weak_functions objects result)
  execute_process(COMMAND ${NM} --defined-only ${objects} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " W [^\n]+" symbols "${listing}")
  list(TRANSFORM symbols REPLACE "^ W " "")
  set(${result} ${symbols} PARENT_SCOPE)
endfunction()

weak_functions("${NARROWEST}" safe)
foreach(isa avx2 avx512)
  weak_functions("${${isa}}" shared)
  if(NOT shared MATCHES "simd_${isa}")
    message(SEND_ERROR "nm listed none of the ${isa} build's own functions")
  endif()
  # A template over the namespace's types, or over xsimd's tag for this set, is just as private.
  list(FILTER shared EXCLUDE REGEX "simd_${isa}|xsimd.*[0-9]${isa}")
  list(REMOVE_ITEM shared ${safe})
  if(shared)
    list(JOIN shared "\n  " names)
    message(SEND_ERROR "Only the ${isa} build defines these, which any code may call (c++filt reads them):\n  ${names}")
  endif()
endforeach()
