/* The tables hold the extensions that LLVM may use for arithmetic, under its names for them. A
 * CPU's other features, such as those for cryptography or for the kernel, are not asked for. */
#include "variants.h"

#include "../error.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Above the x86-64 levels 1 to 4. */
enum { BEYOND = 5 };

#if defined(__x86_64__)

#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };
/* The registers that the system must save, as bits of XCR0. */
enum { YMM = 0x6, ZMM = 0xe6, APX = 0x80000 };
#define EXTENDED 0x80000001

typedef struct feature {
  char name[18];
  uint8_t level, subleaf, word;
  uint32_t leaf, bits, state;
} feature;

static const feature features[] = {
    {"sse3", 2, 0, ECX, 1, bit_SSE3},
    {"ssse3", 2, 0, ECX, 1, bit_SSSE3},
    {"sse4.1", 2, 0, ECX, 1, bit_SSE4_1},
    {"sse4.2", 2, 0, ECX, 1, bit_SSE4_2},
    {"popcnt", 2, 0, ECX, 1, bit_POPCNT},
    {"sahf", 2, 0, ECX, EXTENDED, bit_LAHF_LM},
    {"avx", 3, 0, ECX, 1, bit_AVX, YMM},
    {"avx2", 3, 0, EBX, 7, bit_AVX2, YMM},
    {"fma", 3, 0, ECX, 1, bit_FMA, YMM},
    {"f16c", 3, 0, ECX, 1, bit_F16C, YMM},
    {"bmi", 3, 0, EBX, 7, bit_BMI},
    {"bmi2", 3, 0, EBX, 7, bit_BMI2},
    {"lzcnt", 3, 0, ECX, EXTENDED, bit_LZCNT},
    {"movbe", 3, 0, ECX, 1, bit_MOVBE},
    {"avx512f", 4, 0, EBX, 7, bit_AVX512F, ZMM},
    {"avx512bw", 4, 0, EBX, 7, bit_AVX512BW, ZMM},
    {"avx512cd", 4, 0, EBX, 7, bit_AVX512CD, ZMM},
    {"avx512dq", 4, 0, EBX, 7, bit_AVX512DQ, ZMM},
    {"avx512vl", 4, 0, EBX, 7, bit_AVX512VL, ZMM},
    {"avx512ifma", BEYOND, 0, EBX, 7, bit_AVX512IFMA, ZMM},
    {"avx512vbmi", BEYOND, 0, ECX, 7, bit_AVX512VBMI, ZMM},
    {"avx512vbmi2", BEYOND, 0, ECX, 7, bit_AVX512VBMI2, ZMM},
    {"avx512vnni", BEYOND, 0, ECX, 7, bit_AVX512VNNI, ZMM},
    {"avx512bitalg", BEYOND, 0, ECX, 7, bit_AVX512BITALG, ZMM},
    {"avx512vpopcntdq", BEYOND, 0, ECX, 7, bit_AVX512VPOPCNTDQ, ZMM},
    {"avx512bf16", BEYOND, 1, EAX, 7, bit_AVX512BF16, ZMM},
    {"avx512fp16", BEYOND, 0, EDX, 7, bit_AVX512FP16, ZMM},
    {"avx10.2", BEYOND, 0, EBX, 0x24, 0xfe, ZMM}, /* The low byte is the version. */
    {"avxvnni", BEYOND, 1, EAX, 7, bit_AVXVNNI, YMM},
    {"avxifma", BEYOND, 1, EAX, 7, bit_AVXIFMA, YMM},
    {"avxvnniint8", BEYOND, 1, EDX, 7, bit_AVXVNNIINT8, YMM},
    {"avxvnniint16", BEYOND, 1, EDX, 7, bit_AVXVNNIINT16, YMM},
    {"avxneconvert", BEYOND, 1, EDX, 7, bit_AVXNECONVERT, YMM},
    {"egpr", BEYOND, 1, EDX, 7, bit_APXF, APX},
    {"gfni", BEYOND, 0, ECX, 7, bit_GFNI},
    {"sse4a", BEYOND, 0, ECX, EXTENDED, bit_SSE4a},
    {"fma4", BEYOND, 0, ECX, EXTENDED, bit_FMA4, YMM},
    {"xop", BEYOND, 0, ECX, EXTENDED, bit_XOP, YMM},
    {"tbm", BEYOND, 0, ECX, EXTENDED, bit_TBM},
};

static bool has_bits(uint32_t leaf, uint32_t subleaf, int word, uint32_t bits) {
  unsigned words[4];
  return __get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX], &words[EDX]) &&
         (words[word] & bits);
}

static uint32_t saved_state(void) {
  uint32_t low = 0, high;
  if (has_bits(1, 0, ECX, bit_OSXSAVE))
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

static bool is_present(const feature *wanted) {
  return has_bits(wanted->leaf, wanted->subleaf, wanted->word, wanted->bits) &&
         (saved_state() & wanted->state) == wanted->state;
}

static weft_status read_cap(int *level) {
  static const char names[][10] = {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};
  const char *cap = getenv("WEFT_MAX_CPU");
  *level = cap && *cap ? 1 : BEYOND;
  for (; *level < BEYOND; ++*level)
    if (strcmp(cap, names[*level - 1]) == 0)
      return WEFT_OK;
  if (cap && *cap)
    return weft_fail(WEFT_BAD_INPUT,
                     "WEFT_MAX_CPU: expected x86-64, x86-64-v2, x86-64-v3 or x86-64-v4, got '%s'",
                     cap);
  return WEFT_OK;
}

#elif defined(__aarch64__)

#include <sys/auxv.h>

typedef struct feature {
  char name[18];
  uint8_t level, word;
  uint64_t bits;
} feature;

/* Linux's HWCAP2_CSSC and HWCAP2_MOPS, which are newer than Debian 12's headers. */
#define CSSC (UINT64_C(1) << 34)
#define MOPS (UINT64_C(1) << 43)

static const feature features[] = {
    {"fullfp16", 0, AT_HWCAP, HWCAP_ASIMDHP},
    {"fp16fml", 0, AT_HWCAP, HWCAP_ASIMDFHM},
    {"lse", 0, AT_HWCAP, HWCAP_ATOMICS},
    {"rdm", 0, AT_HWCAP, HWCAP_ASIMDRDM},
    {"dotprod", 0, AT_HWCAP, HWCAP_ASIMDDP},
    {"complxnum", 0, AT_HWCAP, HWCAP_FCMA},
    {"sha3", 0, AT_HWCAP, HWCAP_SHA3},
    {"sve", 0, AT_HWCAP, HWCAP_SVE},
    {"sve2", 0, AT_HWCAP2, HWCAP2_SVE2},
    {"fptoint", 0, AT_HWCAP2, HWCAP2_FRINT},
    {"bf16", 0, AT_HWCAP2, HWCAP2_BF16},
    {"i8mm", 0, AT_HWCAP2, HWCAP2_I8MM},
    {"cssc", 0, AT_HWCAP2, CSSC},
    {"mops", 0, AT_HWCAP2, MOPS},
};

static bool is_present(const feature *wanted) { return getauxval(wanted->word) & wanted->bits; }

static weft_status read_cap(int *level) {
  *level = BEYOND;
  return WEFT_OK;
}

#endif

static bool needs(const weft_library_variant *variant, const char *name) {
  for (const char *found = variant->features; (found = strstr(found, name)); ++found)
    if (found[-1] == ',' && found[strlen(name)] == ',')
      return true;
  return false;
}

static const feature *first_missing(const weft_library_variant *variant, int level) {
  for (size_t i = 0; i < sizeof features / sizeof *features; ++i)
    if (needs(variant, features[i].name) &&
        (features[i].level > level || !is_present(&features[i])))
      return &features[i];
  return NULL;
}

weft_status weft_choose_variant(const weft_library *library, const weft_library_variant **variant) {
  int level;
  weft_status status = read_cap(&level);
  for (int64_t i = 0; !status; ++i) {
    *variant = &library->variants[i];
    const feature *missing = first_missing(*variant, level);
    if (!missing)
      break;
    if (i + 1 == library->variant_count)
      status = weft_fail(
          WEFT_DEVICE_ERROR, "the library was compiled for %s, and %s %s", (*variant)->cpu,
          missing->level > level ? "WEFT_MAX_CPU rules out" : "this CPU lacks", missing->name);
  }
  return status;
}
