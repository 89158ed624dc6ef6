/* Which of a library's programs this CPU runs. */
#ifndef WEFT_VARIANTS_H
#define WEFT_VARIANTS_H

#include "library.h"

/* The first whose instructions the CPU and the system have, and WEFT_MAX_CPU allows. */
WEFT_MUST_USE weft_status weft_choose_variant(const weft_library *library,
                                              const weft_library_variant **variant);

#endif
