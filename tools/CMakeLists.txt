add_subdirectory(weft-opt)
if(TARGET weft)
weft_optional(weft)
endif()
