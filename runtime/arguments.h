/* Checks of a call's tensors against the program's parameters. */
#ifndef WEFT_ARGUMENTS_H
#define WEFT_ARGUMENTS_H

#include "weft/runtime.h"

/* That the other checks can trust the program's parameters. */
WEFT_MUST_USE weft_status weft_check_program(const weft_program *program);

/* Which of the program's GPUs the parameter is on, or else WEFT_HOST. */
int32_t weft_gpu_of(const weft_program *program, const weft_parameter *parameter);

/* The counts of both lists, and every input. */
WEFT_MUST_USE weft_status weft_check_inputs(const weft_program *program, const weft_tensor *inputs,
                                            int32_t input_count, const weft_tensor *outputs,
                                            int32_t output_count);

/* Gives each output the parameter's dtype, rank, device and static sizes. */
void weft_describe_outputs(const weft_program *program, weft_tensor *outputs);

/* Gives each output dense strides for its sizes, unless it is too large. */
WEFT_MUST_USE weft_status weft_lay_out_outputs(const weft_program *program, weft_tensor *outputs);

/* Every output against the sizes in `planned`, and against overlap. The inputs are checked. */
WEFT_MUST_USE weft_status weft_check_outputs(const weft_program *program, const weft_tensor *inputs,
                                             const weft_tensor *outputs,
                                             const weft_tensor *planned);

/* That the host's arena meets none of the checked tensors. */
WEFT_MUST_USE weft_status weft_check_arena(const weft_program *program, const weft_tensor *inputs,
                                           const weft_tensor *outputs, void *arena, size_t bytes);

#endif
