/* The instructions of OpenCL.std that compute a value from values: math, integer, common, geometric and relational
 * ones. Those that move memory, and printf, belong to the lowering. */
#pragma once

#include "compiler/compile.h"

/* Builds instruction `number` at the end of the builder's block, for scalars or vectors, as plain IR and as calls that
 * sl_link_builtins resolves. The builder may end up in a new block. An instruction with a second result (frexp, sincos
 * and such) has a pointer as its last operand. NULL if the instruction is not one of these, or the types do not fit it.
 */
LLVMValueRef sl_build_opencl_builtin(struct sl_compile *c, uint32_t number, LLVMTypeRef result_type,
                                     LLVMValueRef *operands, unsigned count);

/* Brings in the bodies of the built-ins that the module calls, internal and marked to be inlined. */
void sl_link_builtins(struct sl_compile *c);
