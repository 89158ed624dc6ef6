# A script that writes OUTPUT, a C file that defines weft_carried_files as the list FILES.

set(text "#include \"carried.h\"\n")
set(table "")
set(number 0)
foreach(file IN LISTS FILES)
  math(EXPR number "${number} + 1")
  get_filename_component(name ${file} NAME)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND text "static _Alignas(16) const char file${number}[] = \"${bytes}\";\n")
  string(APPEND table "{\"${name}\", file${number}, sizeof file${number} - 1},\n")
endforeach()
file(WRITE ${OUTPUT} "${text}const weft_carried_file weft_carried_files[] = {\n${table}{0}};\n")
