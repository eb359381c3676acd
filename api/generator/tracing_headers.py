"""The declarations that tracers use: parameter structures, callback types and their registration."""

from __future__ import annotations

from collections.abc import Iterator

from .model import Api, Function, Registry, snake_case
from .text import Files, public_header, typedef


def callback_declarations(function: Function) -> str:
    # C has no empty structures.
    members = [f"{p.type}* p{p.name};" for p in function.params] or ["char unused;"]
    parameters = (
        f"{function.params_type}* params, {function.returns} result, "
        "void* pTracerUserData, void** ppTracerInstanceUserData"
    )
    callback = f"typedef void (ZE_APICALL *{function.callback_type})({parameters});"
    return typedef("struct", function.params_type, members) + "\n" + callback


def callback_tables(api: Api) -> Iterator[str]:
    """ze_callbacks_t and what it holds, which belong in ze_api.h."""
    members = []
    for table in api.callback_tables:
        name = f"ze_{snake_case(table.name)}_callbacks_t"
        yield from map(callback_declarations, table.original_functions)
        yield typedef("struct", name, (f"{f.callback_type} {f.member}Cb;" for f in table.original_functions))
        members.append(f"{name} {table.name};")
    if members:
        yield typedef("struct", "ze_callbacks_t", members)


def registration_signature(function: Function) -> str:
    parameters = f"zel_tracer_handle_t hTracer, zel_tracer_reg_t callback_type, {function.callback_type} pfnCallback"
    return f"ze_result_t ZE_APICALL {function.registration}({parameters})"


def declarations(registry: Registry) -> Iterator[str]:
    declared = [f for table in registry.core.callback_tables for f in table.original_functions]
    traced = [f for f in registry.functions if f.has_typed_callback]
    yield typedef("enum", "zel_tracer_reg_t", ["ZEL_REGISTER_PROLOGUE = 0,", "ZEL_REGISTER_EPILOGUE = 1"])
    yield from (callback_declarations(f) for f in traced if f not in declared)
    yield "\n".join(f"ZE_APIEXPORT {registration_signature(f)};" for f in traced)
    yield "ZE_APIEXPORT ze_result_t ZE_APICALL zelTracerResetAllCallbacks(zel_tracer_handle_t hTracer);"


def generate(registry: Registry) -> Files:
    includes = ["../ze_api.h", "zel_tracing_api.h"]
    return public_header("layers/zel_tracing_register_cb.h", includes, declarations(registry))
