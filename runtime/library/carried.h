/* The files that the compiler links into libraries. CMakeLists.txt builds and embeds them. */
#ifndef WEFT_CARRIED_H
#define WEFT_CARRIED_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_carried_file {
  const char *name; /* Such as "aarch64-core.o". */
  const char *bytes;
  size_t size;
} weft_carried_file;

/* Ends with a null name. */
extern const weft_carried_file weft_carried_files[];

#ifdef __cplusplus
}
#endif

#endif
