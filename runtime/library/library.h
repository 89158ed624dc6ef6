/* The functions of an ahead-of-time library, and what the compiler writes for them.
 *
 * A library exports weft_library_X as NAME_X, and compiler/aot/Header.cpp declares and documents
 * them under that name. Within one WEFT_LIBRARY_ABI_VERSION nothing that it declares changes. */
#ifndef WEFT_LIBRARY_H
#define WEFT_LIBRARY_H

#include "weft/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_LIBRARY_ABI_VERSION 1
/* A signature is the ABI version above this many bits of a hash of the inputs and outputs. */
#define WEFT_SIGNATURE_HASH_BITS 48

typedef struct weft_library_handle weft_library_handle;

typedef struct weft_library_load_options {
  int32_t threads;
  weft_parallel_fn parallel;
  void *parallel_context;
} weft_library_load_options;

typedef struct weft_library_run_options {
  void *arena;
  size_t arena_bytes;
  void *stream;
} weft_library_run_options;

/* `inputs` and `outputs` are words of 8 bytes. Each input is its data's address and then its sizes.
 * Each output has its number of bytes between the two. */
int32_t weft_library_abi_version(void);
int weft_library_load(weft_library_handle **handle, uint64_t signature,
                      const weft_library_load_options *options);
void weft_library_unload(weft_library_handle *handle);
int weft_library_plan(const weft_library_handle *handle, const void *inputs, void *outputs,
                      size_t *arena_bytes);
int weft_library_run(const weft_library_handle *handle, const void *inputs, void *outputs,
                     const weft_library_run_options *options);
const char *weft_library_last_error(void);
const char *weft_library_cpu(const weft_library_handle *handle);
const weft_program *weft_library_program(const weft_library_handle *handle);

typedef struct weft_library_variant {
  const char *cpu;
  const char *features; /* LLVM's names, each between two commas. */
  const weft_program *program;
} weft_library_variant;

/* The compiler defines one, as `weft_library_contents`. */
typedef struct weft_library {
  uint64_t signature;
  const char *driver;     /* The CUDA driver's file, or null for the system's. */
  const char *plan_reads; /* For each input, '1' if its values decide sizes, and else '0'. */
  int64_t variant_count;
  const weft_library_variant *variants; /* The best first. */
} weft_library;

/* A shared library has an ELF note of this owner and type, by which a tool knows it without running
 * any of it. The note holds this struct, and then NAME with a NUL. */
#define WEFT_NOTE_OWNER "Weft"
#define WEFT_NOTE_TYPE 0x57454654
typedef struct weft_library_note {
  uint32_t abi_version; /* First in every version. */
  uint32_t is_emulated;
  uint64_t signature;
} weft_library_note;

#ifdef __cplusplus
}
#endif

#endif
