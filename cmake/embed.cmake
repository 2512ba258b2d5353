# Script behind embed_file: writes the bytes of INPUT to OUTPUT as the C++ function NAME.
file(READ ${INPUT} hex HEX)
file(SIZE ${INPUT} size)
string(REGEX REPLACE "(..)" "\\\\x\\1" literal "${hex}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace weighbridge::embedded {
std::string_view ${NAME}() { return {\"${literal}\", ${size}}; }
}
")
