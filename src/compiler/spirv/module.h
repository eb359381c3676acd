/* A SPIR-V module, cut into instructions and indexed by id. The reader checks its shape: the header, the length of
 * each instruction, that ids are defined once, and what stands inside a function. Types are the lowering's to check. */
#pragma once

#include "compiler/compile.h"
#include "compiler/spirv/grammar.h"

struct sl_spirv_instruction {
    const uint32_t *operands; /* what follows the result type and the result */
    uint32_t count;
    uint32_t offset; /* in words, from the start of the file */
    uint32_t type;   /* 0 if it has none */
    uint32_t result; /* likewise */
    uint32_t line;   /* in the module's `lines`, from 1; 0 if it is not known */
    uint16_t opcode;
    bool in_function;
};

/* Decorations that are there or not, and marks for those that have a value. */
enum sl_decoration_flag {
    SL_DECORATED_PACKED = 1 << 0,
    SL_DECORATED_CONSTANT = 1 << 1,
    SL_DECORATED_SATURATED = 1 << 2,
    SL_DECORATED_NO_CONTRACTION = 1 << 3,
    SL_DECORATED_NO_SIGNED_WRAP = 1 << 4,
    SL_DECORATED_NO_UNSIGNED_WRAP = 1 << 5,
    SL_DECORATED_BY_VALUE = 1 << 6,
    SL_DECORATED_NO_ALIAS = 1 << 7,
    SL_DECORATED_REFERENCED_INDIRECTLY = 1 << 8,
    SL_DECORATED_BUILT_IN = 1 << 9,
    SL_DECORATED_SPEC_ID = 1 << 10,
    SL_DECORATED_ROUNDING = 1 << 11,
    SL_DECORATED_MAX_ERROR = 1 << 12,
    SL_DECORATED_NO_WRITE = 1 << 13,
};

/* All that a module says about an id, as far as it matters to us. */
struct sl_decorations {
    uint32_t flags; /* enum sl_decoration_flag */
    uint32_t built_in;
    uint32_t spec_id;
    uint32_t rounding;
    uint32_t fast_math;
    uint32_t max_error;    /* the bits of a float, in ULP */
    uint32_t alignment;    /* or 0 */
    uint32_t alignment_id; /* or 0 */
    uint32_t linkage;
    const char *linkage_name; /* NULL without linkage */
    const char *host_name;    /* or NULL */
};

struct sl_spirv_function {
    const struct sl_spirv_instruction *begin; /* its OpFunction */
    const struct sl_spirv_instruction *body;  /* its first OpLabel, or `end` if it is only declared */
    const struct sl_spirv_instruction *end;   /* its OpFunctionEnd */
};

struct sl_source_line {
    const char *file;
    const struct sl_debug_entry *scope; /* a DebugScope, or NULL */
    uint32_t number;                    /* 0 if only the scope is known */
    uint32_t column;
};

/* A DebugDeclare or DebugValue. */
struct sl_debug_binding {
    const struct sl_debug_entry *entry;
    uint32_t before; /* the index of the next instruction that the module keeps */
    struct sl_source_line line;
};

struct sl_spirv {
    const char *label; /* opens its messages: "module 2: " in a program of several, else "" */
    const struct sl_source *source;
    SL_ARRAY(struct sl_spirv_instruction) instructions; /* without those that mean nothing to us */
    SL_ARRAY(struct sl_spirv_function) functions;
    SL_ARRAY(struct sl_source_line) lines;
    uint32_t id_end;
    const struct sl_spirv_instruction **definitions; /* by id */
    struct sl_decorations **decorations;             /* by id */
    const char **names;                              /* by id; also the text of a string */

    /* See compiler/spirv/debug.h. */
    const struct sl_debug_entry **debug_entries; /* by id; NULL if there are none */
    const struct sl_debug_entry *debug_unit;
    SL_ARRAY(const struct sl_debug_entry *) debug_globals;
    SL_ARRAY(struct sl_debug_binding) bindings;
    bool numbers_parameters_in_place;
};

/* The module keeps pointers into `source`. */
const struct sl_spirv *sl_spirv_read(struct sl_compile *c, const struct sl_source *source, const char *label);

/* NULL for an id that nothing defines. */
const struct sl_spirv_instruction *sl_spirv_definition(const struct sl_spirv *module, uint32_t id);
/* All zeros for an id without any. */
const struct sl_decorations *sl_spirv_decorations(const struct sl_spirv *module, uint32_t id);
/* For messages: its name in quotes, or else its number. */
const char *sl_spirv_describe_id(struct sl_compile *c, const struct sl_spirv *module, uint32_t id);

/* These two fail if the instruction is too short. */
uint32_t sl_spirv_word(struct sl_compile *c, const struct sl_spirv *module, const struct sl_spirv_instruction *inst,
                       uint32_t index);
/* Moves `*index` past the string. */
const char *sl_spirv_string(struct sl_compile *c, const struct sl_spirv *module,
                            const struct sl_spirv_instruction *inst, uint32_t *index);

/* Ends the request with a build log that names the instruction and its place. */
_Noreturn void sl_spirv_fail(struct sl_compile *c, const struct sl_spirv *module,
                             const struct sl_spirv_instruction *inst, const char *format, ...) SL_PRINTF(4, 5);
/* Why we have no use for an opcode. */
const char *sl_spirv_explain_refusal(uint32_t opcode);
