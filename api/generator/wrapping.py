"""For drivers whose handles the loader wraps: functions that translate the handles of a call in both directions."""

from __future__ import annotations

from .loader import routing_handle, routing_parameter
from .model import RESULT, Function, Registry, Variable
from .text import Files, block, handle_head, source, tables_object

# Parameters whose type does not show that they may hold handles.
HIDDEN_HANDLES = {
    ("zeKernelSetArgumentValue", "pArgValue"): "sl_unwrap_argument(&scratch, pArgValue, argSize)",
    ("zeCommandListAppendLaunchKernelWithArguments", "pArguments"): (
        "sl_unwrap_arguments(&scratch, driver, hKernel, pArguments)"
    ),
    ("zeCommandListUpdateMutableCommandsExp", "desc"): "sl_unwrap_chain(&scratch, desc)",
    ("zeDeviceGetRuntimeRequirements", "pObjDesc"): "sl_unwrap_chain(&scratch, pObjDesc)",
}


def translate(param: Variable) -> tuple[list[str], list[str]]:
    """The statements before and after the call, for a parameter that is, or points to, handles."""
    name, count = param.name, param.count
    is_new = str("new" in param.marks).lower()
    if "release" in param.marks:
        before = [f"void *released = {name};", f"{name} = sl_unwrap({name});"]
        return before, ["if (result == ZE_RESULT_SUCCESS)", "    sl_wrapper_release(released);"]
    if not param.depth:
        return [f"{name} = sl_unwrap({name});"], []
    if not param.is_written:
        return [f"{name} = sl_unwrap_array(&scratch, {name}, {count});"], []
    if param.is_read:
        after = f"result = sl_wrap_reordered(result, driver, {name}, {name}_given, {count});"
        return [f"void *{name}_given = {name};", f"{name} = sl_unwrap_array(&scratch, {name}, {count});"], [after]
    if count:
        pointer = count.lstrip("*")
        after = f"result = sl_wrap_array(result, driver, {name}, {name}_room, {pointer}, {is_new});"
        return [f"uint32_t {name}_room = {pointer} ? {count} : 0;"], [after]
    before = [
        f"void *{name}_given = {name};",
        f"{param.base_type} {name}_raw = NULL;",
        f"{name} = {name} ? &{name}_raw : NULL;",
    ]
    return before, [f"result = sl_wrap_output(result, driver, {name}_raw, {name}_given, {is_new});"]


def unwrapper(registry: Registry, function: Function, routing: Variable) -> str:
    before: list[str] = []
    after: list[str] = []
    for param in function.params:
        if registry.handle_type(param):
            more_before, more_after = translate(param)
            before += more_before
            after += more_after
        elif hidden := HIDDEN_HANDLES.get((function.name, param.name)):
            before.append(f"{param.name} = {hidden};")

    call = f"driver->tables.{function.slot}({function.arguments})"
    if any("&scratch" in line for line in before):
        plain = [line for line in before if "&scratch" not in line]
        copying = [line for line in before if "&scratch" in line]
        counts = [p.count for p in function.params if registry.handle_type(p) and p.count]
        if not after and len(counts) == len(copying):
            plain += [f"if (!({' | '.join(counts)}))", f"    return {call};"]
        before = [*plain, "struct sl_scratch scratch;", "sl_scratch_init(&scratch);", *copying]
        call = f"scratch.result != ZE_RESULT_SUCCESS ? scratch.result : {call}"
        after.append("sl_scratch_finish(&scratch);")
    lines = [
        f"struct sl_driver *driver = sl_wrapper_driver({routing_handle(routing)});",
        f"if (!driver->tables.{function.slot})",
        f"    return {function.failure('ZE_RESULT_ERROR_UNSUPPORTED_FEATURE')};",
        *before,
        f"{function.returns} result = {call};",
        *after,
        "return result;" if function.returns == RESULT else "return sl_wrap(driver, result, false);",
    ]
    return block("static " + function.signature("unwrap_" + function.name), lines)


def generate(registry: Registry) -> Files:
    routed = {f: param for f in registry.functions if (param := routing_parameter(registry, f))}
    parts = [
        *(unwrapper(registry, f, param) for f, param in routed.items()),
        tables_object("static const struct sl_tables tables", routed, "unwrap_"),
        *handle_head(registry, "const ze_handle_t sl_wrapper_head", "tables"),
    ]
    return {"unwrappers.c": source(["loader/driver.h", "loader/translate.h"], parts)}
