/* Debug information is only filed here, and read when a kernel needs it. Faults in it are passed over. */
#include "compiler/spirv/debug.h"

#include "compiler/spirv/reader.h"
#include <string.h>

enum { SET, NUMBER, FIRST };
enum { PARAMETER_NUMBER = 7, GLOBAL_VARIABLE = 7 };

static bool is_from_set(const struct sl_spirv *module, const struct sl_spirv_instruction *inst, const char *prefix)
{
    if (inst->opcode != SpvOpExtInst && inst->opcode != SpvOpExtInstWithForwardRefsKHR)
        return false;
    const struct sl_spirv_instruction *set = sl_spirv_definition(module, inst->operands[SET]);
    return set && set->opcode == SpvOpExtInstImport && !strncmp((const char *)set->operands, prefix, strlen(prefix));
}

bool sl_spirv_is_debug_information(const struct sl_spirv *module, const struct sl_spirv_instruction *inst)
{
    static const char *const sets[] = {"NonSemantic.", "OpenCL.DebugInfo.", "DebugInfo", "SPIRV.debug"};
    for (size_t i = 0; i < SL_COUNT(sets); i++)
        if (is_from_set(module, inst, sets[i]))
            return true;
    return sl_spirv_opcodes[inst->opcode].class == SL_SPIRV_DEBUG;
}

/* ---- Operands */

static uint32_t word_at(const struct sl_debug_entry *entry, uint32_t index)
{
    return entry && index < entry->count ? entry->operands[index] : 0;
}

static const struct sl_debug_entry *entry_named_at(const struct sl_debug_entry *entry, uint32_t index)
{
    uint32_t id = word_at(entry, index);
    return id && id < entry->module->id_end ? entry->module->debug_entries[id] : NULL;
}

const struct sl_debug_entry *sl_debug_entry_at(const struct sl_debug_entry *entry, uint32_t index)
{
    const struct sl_debug_entry *found = entry_named_at(entry, index);
    return sl_debug_is(found, SL_DEBUG_TEMPLATE) ? entry_named_at(found, 0) : found;
}

static const char *name_of(const struct sl_spirv *module, uint32_t id)
{
    return id < module->id_end ? module->names[id] : NULL;
}

const char *sl_debug_text_at(const struct sl_debug_entry *entry, uint32_t index)
{
    const struct sl_debug_entry *source = entry_named_at(entry, index);
    uint32_t id = sl_debug_is(source, SL_DEBUG_SOURCE) ? word_at(source, 0) : word_at(entry, index);
    return (id ? name_of(entry->module, id) : NULL) ?: "";
}

static const struct sl_spirv_instruction *constant_at(const struct sl_debug_entry *entry, uint32_t index)
{
    uint32_t id = word_at(entry, index);
    const struct sl_spirv_instruction *inst = id ? sl_spirv_definition(entry->module, id) : NULL;
    return inst && inst->opcode == SpvOpConstant && inst->count ? inst : NULL;
}

uint64_t sl_debug_constant_at(const struct sl_debug_entry *entry, uint32_t index)
{
    const struct sl_spirv_instruction *inst = constant_at(entry, index);
    return inst ? inst->operands[0] | (inst->count > 1 ? (uint64_t)inst->operands[1] << 32 : 0) : 0;
}

uint64_t sl_debug_number_at(const struct sl_debug_entry *entry, uint32_t index)
{
    return entry && entry->form == SL_DEBUG_OPENCL_100 ? word_at(entry, index) : sl_debug_constant_at(entry, index);
}

uint32_t sl_debug_parameter_number(const struct sl_debug_entry *variable)
{
    return variable->module->numbers_parameters_in_place ? word_at(variable, PARAMETER_NUMBER)
                                                         : sl_debug_number_at(variable, PARAMETER_NUMBER);
}

/* ---- Reading */

static const struct sl_debug_entry *file_entry(struct sl_compile *c, struct sl_spirv *module,
                                               const struct sl_spirv_instruction *inst)
{
    enum sl_debug_form form = SL_DEBUG_OPENCL_100;
    if (is_from_set(module, inst, "NonSemantic.Shader.DebugInfo."))
        form = is_from_set(module, inst, "NonSemantic.Shader.DebugInfo.2") ? SL_DEBUG_SHADER_200 : SL_DEBUG_SHADER_100;
    else if (!is_from_set(module, inst, "OpenCL.DebugInfo.") && !is_from_set(module, inst, "SPIRV.debug"))
        return NULL;
    if (!module->debug_entries)
        module->debug_entries = sl_arena_new(&c->arena, const struct sl_debug_entry *, module->id_end);
    struct sl_debug_entry entry = {.module = module,
                                   .operands = inst->operands + FIRST,
                                   .count = inst->count - FIRST,
                                   .id = inst->result,
                                   .kind = inst->operands[NUMBER],
                                   .form = form};
    return module->debug_entries[inst->result] = sl_arena_copy(&c->arena, &entry, sizeof entry);
}

static void set_line(struct sl_source_line *line, const char *file, uint64_t number, uint64_t column)
{
    line->file = file ? file : "";
    line->number = *line->file ? number : 0;
    line->column = column;
}

/* Compilers leave out most OpName instructions. */
static void name_variable(struct sl_spirv *module, uint32_t id, const struct sl_debug_entry *variable)
{
    if (sl_spirv_definition(module, id) && *sl_debug_text_at(variable, 0))
        module->names[id] = sl_debug_text_at(variable, 0);
}

static void note_entry(struct sl_compile *c, struct sl_spirv *module, const struct sl_debug_entry *entry,
                       struct sl_source_line *line)
{
    switch (entry->kind) {
    case SL_DEBUG_COMPILATION_UNIT: module->debug_unit = module->debug_unit ?: entry; break;
    case SL_DEBUG_GLOBAL_VARIABLE:
        sl_array_push(&c->arena, &module->debug_globals, entry);
        name_variable(module, word_at(entry, GLOBAL_VARIABLE), entry);
        break;
    case SL_DEBUG_LOCAL_VARIABLE:
        /* DPC++ 2025 does so against the rule of its form. The first parameter tells, for id 1 is no constant. */
        module->numbers_parameters_in_place |=
            word_at(entry, PARAMETER_NUMBER) == 1 && !constant_at(entry, PARAMETER_NUMBER);
        break;
    case SL_DEBUG_SCOPE: line->scope = entry; break;
    case SL_DEBUG_NO_SCOPE: line->scope = NULL; break;
    case SL_DEBUG_LINE:
        set_line(line, sl_debug_text_at(entry, 0), sl_debug_number_at(entry, 1), sl_debug_number_at(entry, 3));
        break;
    case SL_DEBUG_NO_LINE: line->number = 0; break;
    case SL_DEBUG_DECLARE:
    case SL_DEBUG_VALUE:
        if (entry->kind == SL_DEBUG_DECLARE)
            name_variable(module, word_at(entry, 1), sl_debug_entry_at(entry, 0));
        sl_array_push(&c->arena, &module->bindings,
                      (struct sl_debug_binding){entry, module->instructions.count, *line});
        break;
    default: break;
    }
}

void sl_spirv_note_debug_information(struct sl_compile *c, struct sl_spirv *module,
                                     const struct sl_spirv_instruction *inst, struct sl_source_line *line)
{
    switch (inst->opcode) {
    case SpvOpName:
        if (inst->operands[0] < module->id_end)
            module->names[inst->operands[0]] = (const char *)(inst->operands + 1);
        break;
    case SpvOpString: module->names[inst->result] = (const char *)inst->operands; break;
    case SpvOpLine: set_line(line, name_of(module, inst->operands[0]), inst->operands[1], inst->operands[2]); break;
    case SpvOpNoLine: line->number = 0; break;
    default: {
        const struct sl_debug_entry *entry = file_entry(c, module, inst);
        if (entry)
            note_entry(c, module, entry, line);
    }
    }
}

uint32_t sl_spirv_keep_line(struct sl_compile *c, struct sl_spirv *module, const struct sl_source_line *line)
{
    if (!line->number && !line->scope)
        return 0;
    const struct sl_source_line *last = module->lines.count ? &module->lines.items[module->lines.count - 1] : NULL;
    if (!last || memcmp(last, line, sizeof *line) != 0)
        sl_array_push(&c->arena, &module->lines, *line);
    return module->lines.count;
}
