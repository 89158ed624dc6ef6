/* Checks that memory is where the caller says that it is. */
#ifndef WEFT_CUDA_POINTERS_H
#define WEFT_CUDA_POINTERS_H

#include "cuda_session.h"
#include "tensor.h"

/* That the queue's GPU, or the host for null, can reach the span. A message begins "SIDE 'NAME'".
 */
bool weft_check_memory(weft_session *session, const weft_queue *queue, weft_span span,
                       const char *side, const char *name);

#endif
