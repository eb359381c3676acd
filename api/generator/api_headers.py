"""The headers that programs include: ze_api.h, zet_api.h, zes_api.h and zer_api.h."""

from __future__ import annotations

from collections.abc import Iterator

from .model import Api, Constant, Enum, Function, Registry, Struct, Variable
from .text import Files, initialiser, public_header, typedef
from .tracing_headers import callback_tables

MARK_WORDS = {
    "optional": "optional",
    "sparse": "elements may be null",
    "out": "written",
    "inout": "read and written",
    "new": "receives a new object",
    "release": "released",
    "exclusive": "one thread at a time",
}


def define(name: str, value: str) -> str:
    return f"#ifndef {name}\n#define {name} {value}\n#endif"


def enumeration(enum: Enum) -> str:
    values = {**enum.values, enum.name.removesuffix("_t").upper() + "_FORCE_UINT32": 0x7FFFFFFF}
    in_hex = enum.is_flags or enum.largest > 0xFF
    lines = ",\n".join(f"{name} = {hex(value) if in_hex else value}" for name, value in values.items())
    flags = f"typedef uint32_t {enum.value_type};\n" if enum.is_flags else ""
    return flags + typedef("enum", enum.name, lines.splitlines())


def member(struct: Struct, variable: Variable) -> str:
    size = f"[{variable.count}]" if variable.count else ""
    note = " or ".join(struct.stypes) if variable.name == "stype" else "optional" * variable.is_optional
    return f"{variable.type} {variable.name}{size};" + (f" /* {note} */" if note else "")


def structures(api: Api) -> Iterator[str]:
    """Each after those that it contains."""
    waiting = {struct.name: struct for struct in api.structs}

    def visit(name: str) -> Iterator[str]:
        if struct := waiting.pop(name, None):
            for variable in struct.members:
                yield from visit(variable.base_type)
            yield typedef(struct.keyword, name, (member(struct, m) for m in struct.members))

    for struct in api.structs:
        yield from visit(struct.name)


def constant(registry: Registry, item: Constant) -> str:
    members = registry.structs[item.type].members
    values = (item.values.get(m.name, "NULL" if m.depth else "0") for m in members)
    return initialiser(f"static const {item.type} {item.name}", values)


def prototype(function: Function) -> str:
    lines = []
    for param in function.params:
        notes = [words for mark, words in MARK_WORDS.items() if mark in param.marks]
        notes += [f"{param.count} elements"] * bool(param.count)
        comma = "," * (param is not function.params[-1])
        lines.append(f"\n    {param.type} {param.name}{comma}" + (f" /* {', '.join(notes)} */" if notes else ""))
    head = f"/* Since 1.{function.since}. */\nZE_APIEXPORT {function.returns} ZE_APICALL {function.name}"
    return f"{head}({''.join(lines) or 'void'});"


def declarations(registry: Registry, api: Api) -> Iterator[str]:
    if api is registry.core:
        yield define("ZE_API_VERSION_CURRENT_M", f"ZE_MAKE_VERSION(1, {registry.minor_version})")
    yield from (define(name, value) for name, value in api.defines.items())
    yield "\n".join(f"typedef struct _{name}* {name};" for name in api.handles)
    yield from map(enumeration, api.enums)

    # Aliases and callbacks name structures by their tags, so that structures can in turn hold them.
    def tagged(name: str) -> str:
        return f"struct _{name}" if name in registry.structs else name

    yield "\n".join(f"typedef {tagged(meaning)} {name};" for name, meaning in api.typedefs.items())
    for name, parameters in api.callbacks.items():
        pointee = parameters.strip("(*)")
        ahead = f"{tagged(pointee)};\n" if pointee in registry.structs else ""
        yield f"{ahead}typedef void (ZE_CALLBACK_CONV *{name}){parameters.replace(pointee, tagged(pointee))};"
    yield from structures(api)
    yield from (constant(registry, item) for item in api.constants)
    yield from map(prototype, api.functions)
    yield from callback_tables(api)


def generate(registry: Registry) -> Files:
    files: Files = {}
    for api in registry.apis:
        includes = ["<stddef.h>", "<stdint.h>", "ze_macros.h"] if api is registry.core else ["ze_api.h"]
        files |= public_header(f"{api.prefix}_api.h", includes, declarations(registry, api))
    return files
