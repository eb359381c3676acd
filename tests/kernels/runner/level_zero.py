"""The part of Level Zero that a case needs, through ctypes."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import byref, c_char, c_char_p, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass, field
from typing import Any

DEVICE_TYPE_CPU = 2
FOREVER = c_uint64(2**64 - 1)
EXTENSION_FLAGS = {
    "cl_khr_fp16": 1,
    "cl_khr_fp64": 2,
    "cl_khr_int64_base_atomics": 4,
    "cl_khr_int64_extended_atomics": 4,
}


class ApiError(Exception):
    """A call returned an error code."""


@dataclass
class DeviceInfo:
    name: str
    is_cpu: bool
    lacking_extensions: set[str]
    max_group_size: int
    sub_group_sizes: set[int]


@dataclass
class Launch:
    kernel: str
    global_size: list[int]
    local_size: list[int]
    global_offset: list[int]
    buffers: dict[int, bytes] = field(default_factory=dict)
    values: dict[int, tuple[int, bytes | None]] = field(default_factory=dict)  # as zeKernelSetArgumentValue takes them


def structure(stype: int, **fields: Any) -> Callable[..., Any]:
    members = [("stype", c_uint32), ("pNext", c_void_p), *fields.items()]
    layout = type("Structure", (ctypes.Structure,), {"_fields_": members})
    return lambda **values: layout(stype=stype, **values)


# Runs of members that nothing here reads or sets are merged into arrays.
device_properties = structure(0x3, type=c_uint32, ids=c_uint32 * 5, limits=c_uint64 * 9, name=c_char * 256)
compute_properties = structure(0x4, max_group=c_uint32, limits=c_uint32 * 7, size_count=c_uint32, sizes=c_uint32 * 8)
module_properties = structure(0x5, version=c_uint32, flags=c_uint32, limits=c_uint32 * 5, uuid=c_uint8 * 16)
context_desc = structure(0xD, flags=c_uint32)
queue_desc = structure(0xE, settings=c_uint32 * 5)
memory_desc = structure(0x15, settings=c_uint32 * 2)
module_desc = structure(0x1B, format=c_uint32, size=c_size_t, code=c_char_p, flags=c_char_p, constants=c_void_p)
kernel_desc = structure(0x1D, flags=c_uint32, name=c_char_p)


def three(values: list[int], fill: int) -> list[int]:
    return [*values, fill, fill, fill][:3]


class Loader:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.call("zeInit", 0)
        drivers = self.handles("zeDriverGet")
        self.devices = [(driver, device) for driver in drivers for device in self.handles("zeDeviceGet", driver)]

    def call(self, name: str, *arguments: object) -> None:
        if status := self.library[name](*arguments):
            raise ApiError(f"{name}: {status:#x}")

    def create(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def handles(self, name: str, *arguments: object) -> list[c_void_p]:
        count = c_uint32()
        self.call(name, *arguments, byref(count), None)
        found = (c_void_p * count.value)()
        self.call(name, *arguments, byref(count), found)
        return [c_void_p(handle) for handle in found]

    def describe(self, device: c_void_p) -> DeviceInfo:
        general, compute, module = device_properties(), compute_properties(), module_properties()
        self.call("zeDeviceGetProperties", device, byref(general))
        self.call("zeDeviceGetComputeProperties", device, byref(compute))
        self.call("zeDeviceGetModuleProperties", device, byref(module))
        lacking = {name for name, flag in EXTENSION_FLAGS.items() if not module.flags & flag}
        sizes = set(compute.sizes[: compute.size_count])
        return DeviceInfo(general.name.decode(), general.type == DEVICE_TYPE_CPU, lacking, compute.max_group, sizes)


class Device:
    def __init__(self, loader: Loader, index: int) -> None:
        self.ze = loader
        driver, self.handle = loader.devices[index]
        self.context = loader.create("zeContextCreate", driver, byref(context_desc()))
        self.commands = loader.create("zeCommandListCreateImmediate", self.context, self.handle, byref(queue_desc()))

    def run(self, spirv: bytes, launches: list[Launch]) -> list[dict[int, bytes]]:
        """The contents of the buffers after each launch."""
        module = self.build(spirv)
        try:
            return [self.launch(module, launch) for launch in launches]
        finally:
            self.ze.call("zeModuleDestroy", module)

    def build(self, spirv: bytes) -> c_void_p:
        desc = module_desc(size=len(spirv), code=spirv, flags=b"")
        module, log = c_void_p(), c_void_p()
        try:
            self.ze.call("zeModuleCreate", self.context, self.handle, byref(desc), byref(module), byref(log))
        except ApiError as error:
            raise ApiError(f"{error} {self.read_log(log) if log else ''}") from None
        finally:
            if log:
                self.ze.call("zeModuleBuildLogDestroy", log)
        return module

    def read_log(self, log: c_void_p) -> str:
        size = c_size_t()
        self.ze.call("zeModuleBuildLogGetString", log, byref(size), None)
        text = ctypes.create_string_buffer(size.value + 1)
        self.ze.call("zeModuleBuildLogGetString", log, byref(size), text)
        return text.value.decode(errors="replace")

    def set_shape(self, kernel: c_void_p, launch: Launch) -> ctypes.Array[c_uint32]:
        """Gives the group counts."""
        total, group = three(launch.global_size, 1), three(launch.local_size, 1)
        if not launch.local_size:
            suggested = [c_uint32() for _ in total]
            self.ze.call("zeKernelSuggestGroupSize", kernel, *total, *map(byref, suggested))
            group = [size.value for size in suggested]
        if any(size == 0 or items % size for items, size in zip(total, group)):
            raise ApiError(f"group size {group} does not divide {total}")
        self.ze.call("zeKernelSetGroupSize", kernel, *group)
        if any(launch.global_offset):
            self.ze.call("zeKernelSetGlobalOffsetExp", kernel, *three(launch.global_offset, 0))
        return (c_uint32 * 3)(*(items // size for items, size in zip(total, group)))

    def perform(self, command: str, *arguments: object) -> None:
        self.ze.call("zeCommandListAppend" + command, self.commands, *arguments, None, 0, None)
        self.ze.call("zeCommandListHostSynchronize", self.commands, FOREVER)

    def launch(self, module: c_void_p, launch: Launch) -> dict[int, bytes]:
        with ExitStack() as cleanup:
            desc = kernel_desc(name=launch.kernel.encode())
            kernel = self.ze.create("zeKernelCreate", module, byref(desc))
            cleanup.callback(self.ze.call, "zeKernelDestroy", kernel)
            for index, (size, value) in launch.values.items():
                self.ze.call("zeKernelSetArgumentValue", kernel, index, c_size_t(size), value)
            memory = {}
            for index, data in launch.buffers.items():
                request = byref(memory_desc()), c_size_t(len(data)), c_size_t(128), self.handle
                memory[index] = self.ze.create("zeMemAllocDevice", self.context, *request)
                cleanup.callback(self.ze.call, "zeMemFree", self.context, memory[index])
                self.perform("MemoryCopy", memory[index], data, c_size_t(len(data)))
                self.ze.call("zeKernelSetArgumentValue", kernel, index, c_size_t(8), byref(memory[index]))
            self.perform("LaunchKernel", kernel, self.set_shape(kernel, launch))
            results = {index: ctypes.create_string_buffer(len(data)) for index, data in launch.buffers.items()}
            for index, result in results.items():
                self.perform("MemoryCopy", result, memory[index], c_size_t(len(result)))
            return {index: result.raw for index, result in results.items()}
