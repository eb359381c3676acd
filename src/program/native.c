/* A native binary is an envelope around two parts. The first, with the options and the sources, every later release
 * reads. The second, with the compiler's answers, serves only where the program's key comes out the same. */
#include "program/build.h"

#include "base/log.h"
#include "program/cache.h"
#include "program/envelope.h"
#include "program/failure.h"
#include "program/records.h"
#include "program/state.h"
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, SPIRV_MAGIC = 0x07230203 };

static const char magic[SL_MAGIC_SIZE] = {'S', 'L', 'N', 'A', 'T', 'I', 'V', 'E'};

static void write_answers(struct sl_wire *wire, struct sl_program *program)
{
    sl_wire_value(wire, program->key);
    sl_wire_answer(wire, &(struct sl_answer){.info = program->info});
    for (uint32_t kernel = 0; kernel < program->info->kernel_count; kernel++) {
        for (struct sl_compiled *compiled = program->compiled[kernel]; compiled; compiled = compiled->next) {
            sl_wire_value(wire, kernel);
            sl_wire_value(wire, compiled->variant);
            sl_wire_answer(wire, &(struct sl_answer){.code = compiled->code});
        }
    }
}

void *sl_program_save_native(struct sl_program *program, size_t *size)
{
    struct sl_envelope envelope = {.version = FORMAT_VERSION};
    struct sl_wire wire = {0};
    sl_wire_value(&wire, envelope);
    sl_wire_string(&wire, &program->options);
    sl_wire_source(&wire, &program->source);
    write_answers(&wire, program);
    if (wire.fault) {
        free(wire.bytes);
        return NULL;
    }
    memcpy(envelope.magic, magic, sizeof magic);
    envelope.size = wire.size - sizeof envelope;
    envelope.checksum = sl_digest_of(wire.bytes + sizeof envelope, envelope.size);
    memcpy(wire.bytes, &envelope, sizeof envelope);
    *size = wire.size;
    return wire.bytes;
}

static bool refuse(struct sl_failure *failure, const char *reason)
{
    return sl_set_failure(failure, SL_FAILURE_NATIVE_BINARY, "%s", reason);
}

/* Leaves `wire` on the contents. */
static bool open_envelope(struct sl_wire *wire, struct sl_failure *failure)
{
    uint32_t spirv_magic = SPIRV_MAGIC;
    if (wire->size >= sizeof spirv_magic && !memcmp(wire->bytes, &spirv_magic, sizeof spirv_magic))
        return refuse(failure, "this is SPIR-V, not a native binary: pass it as ZE_MODULE_FORMAT_IL_SPIRV");
    if (wire->size < sizeof magic || memcmp(wire->bytes, magic, sizeof magic) != 0)
        return refuse(failure, "this is not a native binary of Sealevel; one for another driver cannot run here");
    struct sl_envelope envelope = {0};
    sl_wire_value(wire, envelope);
    if (wire->fault || envelope.size > wire->size - wire->position)
        return refuse(failure, "the native binary is cut short");
    if (envelope.version != FORMAT_VERSION)
        return sl_set_failure(failure, SL_FAILURE_NATIVE_BINARY,
                              "the native binary has format version %llu, and this release reads version %d",
                              (unsigned long long)envelope.version, FORMAT_VERSION);
    if (!sl_digest_equal(envelope.checksum, sl_digest_of(wire->bytes + wire->position, envelope.size)))
        return refuse(failure, "the native binary is damaged: its checksum is wrong");
    wire->size = wire->position + envelope.size;
    return true;
}

static bool is_sound(const struct sl_wire *wire, struct sl_failure *failure)
{
    if (wire->fault == SL_WIRE_NO_MEMORY)
        return sl_set_out_of_memory(failure);
    return !wire->fault || refuse(failure, "the native binary is malformed");
}

static void read_code(struct sl_wire *wire, struct sl_program *program)
{
    struct sl_compiled *compiled = calloc(1, sizeof *compiled);
    if (!compiled) {
        wire->fault = SL_WIRE_NO_MEMORY;
        return;
    }
    uint32_t kernel = 0;
    struct sl_answer answer = {0};
    sl_wire_value(wire, kernel);
    sl_wire_value(wire, compiled->variant);
    sl_wire_answer(wire, &answer);
    sl_wire_require(wire, !wire->fault && kernel < program->info->kernel_count && answer.code &&
                              sl_code_fits(answer.code, program->info));
    compiled->code = answer.code;
    if (wire->fault)
        sl_compiled_destroy(compiled);
    else
        sl_program_add_code(program, kernel, compiled, "from a native binary");
}

static bool read_answers(struct sl_wire *wire, struct sl_program *program, struct sl_failure *failure)
{
    struct sl_digest key = {0};
    sl_wire_value(wire, key);
    if (!sl_digest_equal(key, program->key) || !sl_cache_is_wanted()) {
        sl_log(SL_LOG_INFO, "a native binary is rebuilt from its SPIR-V");
        return sl_program_check(program, NULL, failure);
    }
    struct sl_answer answer = {0};
    wire->arena = &program->arena;
    sl_wire_answer(wire, &answer);
    sl_wire_require(wire, answer.info);
    if (!is_sound(wire, failure) || !sl_program_check(program, answer.info, failure))
        return false;
    while (!wire->fault && wire->position < wire->size)
        read_code(wire, program);
    return is_sound(wire, failure);
}

static struct sl_program *read_program(const struct sl_target *target, struct sl_wire *wire, struct sl_failure *failure)
{
    const char *options = NULL;
    struct sl_program_source source = {0};
    sl_wire_string(wire, &options);
    sl_wire_source(wire, &source);
    struct sl_program *program = is_sound(wire, failure) ? sl_program_begin(target, &source, failure) : NULL;
    if (!program)
        return NULL;
    program->options = sl_arena_strdup(&program->arena, options);
    if (program->options ? read_answers(wire, program, failure) : sl_set_out_of_memory(failure))
        return program;
    sl_program_release(program);
    return NULL;
}

struct sl_program *sl_program_open_native(const struct sl_target *target, const void *binary, size_t size,
                                          struct sl_failure *failure)
{
    *failure = (struct sl_failure){0};
    struct sl_arena scratch = {0};
    struct sl_wire wire = sl_wire_reader(&scratch, binary, size);
    struct sl_program *program = open_envelope(&wire, failure) ? read_program(target, &wire, failure) : NULL;
    sl_arena_finish(&scratch);
    return program;
}
