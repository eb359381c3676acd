/* Of all debug information only names and source lines are kept, for messages. Faults in it are passed over. */
#include "compiler/spirv/reader.h"

#include <string.h>

/* The instructions of NonSemantic.Shader.DebugInfo. */
enum { DEBUG_SOURCE = 35, DEBUG_LINE = 103, DEBUG_NO_LINE = 104 };
enum { SET, NUMBER, FIRST };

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

static const char *name_of(const struct sl_spirv *module, uint32_t id)
{
    return id < module->id_end ? module->names[id] : NULL;
}

static uint32_t add_line(struct sl_compile *c, struct sl_spirv *module, uint32_t file, uint32_t number)
{
    if (!name_of(module, file) || !number)
        return 0;
    sl_array_push(&c->arena, &module->lines, (struct sl_source_line){name_of(module, file), number});
    return module->lines.count;
}

static uint32_t note_extended(struct sl_compile *c, struct sl_spirv *module, const struct sl_spirv_instruction *inst,
                              uint32_t line)
{
    if (inst->operands[NUMBER] == DEBUG_SOURCE && inst->count > FIRST)
        module->names[inst->result] = name_of(module, inst->operands[FIRST]);
    if (inst->operands[NUMBER] != DEBUG_LINE || inst->count <= FIRST + 1)
        return inst->operands[NUMBER] == DEBUG_NO_LINE ? 0 : line;
    const struct sl_spirv_instruction *number = sl_spirv_definition(module, inst->operands[FIRST + 1]);
    bool is_known = number && number->opcode == SpvOpConstant;
    return is_known ? add_line(c, module, inst->operands[FIRST], number->operands[0]) : 0;
}

uint32_t sl_spirv_note_debug_information(struct sl_compile *c, struct sl_spirv *module,
                                         const struct sl_spirv_instruction *inst, uint32_t line)
{
    switch (inst->opcode) {
    case SpvOpName:
        if (inst->operands[0] < module->id_end)
            module->names[inst->operands[0]] = (const char *)(inst->operands + 1);
        return line;
    case SpvOpString: module->names[inst->result] = (const char *)inst->operands; return line;
    case SpvOpLine: return add_line(c, module, inst->operands[0], inst->operands[1]);
    case SpvOpNoLine: return 0;
    default:
        return is_from_set(module, inst, "NonSemantic.Shader.DebugInfo.") ? note_extended(c, module, inst, line) : line;
    }
}
