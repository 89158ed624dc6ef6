find_program(WEFT_LIT lit-22 REQUIRED)
add_test(NAME lit
  COMMAND ${WEFT_LIT} -sv --param build=${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
