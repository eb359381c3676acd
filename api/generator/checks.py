"""The conditions under which the specification refuses a call's arguments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .model import Function, Registry, Variable


@dataclass(frozen=True)
class Check:
    condition: str
    error: str
    reason: str

    @property
    def result(self) -> str:
        return "ZE_RESULT_ERROR_" + self.error


def value_checks(registry: Registry, variable: Variable, path: str) -> Iterator[Check]:
    if variable.marks & {"optional", "unchecked"}:
        return
    if variable.depth:
        yield Check(f"!{path}", "INVALID_NULL_POINTER", f"{path} is null")
    elif registry.handle_type(variable):
        yield Check(f"!{path}", "INVALID_NULL_HANDLE", f"{path} is null")
    elif enum := registry.enums.get(variable.base_type):
        reason = f"{path} is no value of {enum.value_type}"
        yield Check(f"(uint32_t){path} > {enum.largest:#x}", "INVALID_ENUMERATION", reason)


def descriptor_checks(registry: Registry, param: Variable) -> Iterator[Check]:
    if not param.base_type.endswith("_desc_t") or param.depth != 1 or param.is_optional or not param.is_read:
        return
    for member in registry.structs[param.base_type].members:
        if member.name != "stype" and not member.count:
            yield from value_checks(registry, member, f"{param.name}->{member.name}")


def array_checks(registry: Registry, param: Variable) -> Iterator[Check]:
    name, count = param.name, param.count
    if not count or count.startswith("*") or not param.is_read or not registry.handle_type(param):
        return
    if "sparse" in param.marks:
        return
    if param.is_optional:
        yield Check(f"!{name} && {count}", "INVALID_SIZE", f"{name} is null, but {count} is not 0")
    yield Check(f"sl_holds_null_handle({name}, {count})", "INVALID_NULL_HANDLE", f"an element of {name} is null")


def parameter_checks(registry: Registry, param: Variable) -> Iterator[Check]:
    """Any array of no elements may be null, as released clients assume."""
    has_elements = f"{param.count.lstrip('*')} && {param.count}" if param.count.startswith("*") else param.count
    for check in value_checks(registry, param, param.name):
        yield replace(check, condition=f"{check.condition} && {has_elements}") if param.count else check


def argument_checks(registry: Registry, function: Function) -> list[Check]:
    """Null and enumeration checks. Each relies on those before it. Handles come first, as in the specification."""
    direct = [check for p in function.params for check in parameter_checks(registry, p)]
    direct.sort(key=lambda check: check.error != "INVALID_NULL_HANDLE")
    members = [check for p in function.params for check in descriptor_checks(registry, p)]
    return direct + members + [check for p in function.params for check in array_checks(registry, p)]
