/* libFuzzer's entry to all that a driver reads besides SPIR-V: native binaries, cache entries, build flags and
 * settings. Each input is tried as each. */
#include "base/settings.h"
#include "program/envelope.h"
#include "program/native.h"
#include "program/options.h"
#include "program/records.h"
#include <stdlib.h>
#include <string.h>

/* A random checksum would stop every input at the door. */
static void read_as_native_binary(struct sl_arena *arena, const uint8_t *data, size_t size)
{
    struct sl_envelope *envelope = sl_arena_copy(arena, data, size);
    if (size >= sizeof *envelope) {
        envelope->size = size - sizeof *envelope;
        envelope->checksum = sl_digest_of(envelope + 1, envelope->size);
    }
    struct sl_stored_codes codes = {0};
    struct sl_failure failure;
    sl_native_list_code(envelope, size, &codes, &failure);
    sl_foreach(stored, &codes.list)
        sl_digest_of(stored->code->bytes, stored->code->size);
    free(failure.log);
    sl_arena_finish(&codes.arena);
}

/* Whatever is accepted can be written again. */
static void read_as_answer(struct sl_arena *arena, const uint8_t *data, size_t size)
{
    struct sl_answer answer = {0};
    struct sl_wire reader = sl_wire_reader(arena, data, size);
    struct sl_wire writer = {0};
    sl_wire_answer(&reader, &answer);
    if (!reader.fault)
        sl_wire_answer(&writer, &answer);
    if (writer.fault || writer.size > reader.position)
        abort();
    free(writer.bytes);
}

static void read_as_text(struct sl_arena *arena, const uint8_t *data, size_t size)
{
    char *text = memcpy(sl_arena_alloc(arena, size + 1), data, size);
    sl_parse_build_flags(text);
    sl_describe_options(arena, text);
    setenv("SEALEVEL_LOG", "off", true);
    /* Unlike setenv, it keeps no copy for ever. */
    putenv(sl_arena_printf(arena, "SEALEVEL_FUZZED=%s", text));
    sl_setting_flag("SEALEVEL_FUZZED", false);
    if (sl_setting_number("SEALEVEL_FUZZED", 1, 9, 1) > 9)
        abort();
    unsetenv("SEALEVEL_FUZZED");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sl_arena arena = {0};
    read_as_native_binary(&arena, data, size);
    read_as_answer(&arena, data, size);
    read_as_text(&arena, data, size);
    sl_arena_finish(&arena);
    return 0;
}
