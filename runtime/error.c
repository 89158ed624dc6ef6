#include "error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[WEFT_MESSAGE_BYTES];

const char *weft_last_error(void) { return last_error; }

weft_status weft_fail(weft_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(last_error, sizeof last_error, format, arguments);
  va_end(arguments);
  return status;
}

void weft_expand_message(char *text, const char *message, const int64_t *values, int64_t count) {
  const size_t longest_number = sizeof "-9223372036854775808";
  size_t length = 0;
  int64_t used = 0;
  while (*message && length + longest_number < WEFT_MESSAGE_BYTES) {
    if (message[0] == '{' && message[1] == '}' && used < count) {
      length += (size_t)snprintf(text + length, longest_number, "%" PRId64, values[used++]);
      message += 2;
    } else {
      text[length++] = *message;
      message += message[0] == '{' && message[1] == '{' ? 2 : 1;
    }
  }
  text[length] = '\0';
}
