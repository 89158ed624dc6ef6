/* The text behind weft_last_error. */
#ifndef WEFT_ERROR_H
#define WEFT_ERROR_H

#include "weft/runtime.h"

enum { WEFT_MESSAGE_BYTES = 2048 };

/* Sets the calling thread's message, and returns `status`. */
__attribute__((format(printf, 2, 3), cold)) WEFT_MUST_USE weft_status weft_fail(weft_status status,
                                                                                const char *format,
                                                                                ...);

/* Expands a message of weft_call.fail into `text`, which holds WEFT_MESSAGE_BYTES. */
void weft_expand_message(char *text, const char *message, const int64_t *values, int64_t count);

#endif
