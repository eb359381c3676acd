"""The part of Level Zero that a case needs, through ctypes."""

from __future__ import annotations

import ctypes
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_char, c_char_p, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass, field

from .loader import ApiError, Loader, structure
from .pages import Pages

DEVICE_TYPE_CPU = 2
QUEUE_IN_ORDER = 2
PRINTED = -1  # the key of a launch's output among its buffers
FOREVER = c_uint64(2**64 - 1)
EXTENSION_FLAGS = {
    "cl_khr_fp16": 1,
    "cl_khr_fp64": 2,
    "cl_khr_int64_base_atomics": 4,
    "cl_khr_int64_extended_atomics": 4,
}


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
    sparse: dict[int, dict[int, bytes]] = field(default_factory=dict)  # buffers that exist only at these offsets
    aliases: dict[int, int] = field(default_factory=dict)  # arguments that get another's buffer
    variables: dict[str, bytes] = field(default_factory=dict)  # of the module, to be written first
    all_local_memory: int | None = None  # the argument that gets as much as the kernel has left
    guard: str = ""  # each buffer has an unmapped page at its "start" or its "end"
    earlier_kernel: str = ""  # is launched just before, with the same arguments
    prints: bool = False


# Runs of members that nothing here reads or sets are merged into arrays.
device_properties = structure(0x3, type=c_uint32, ids=c_uint32 * 5, limits=c_uint64 * 9, name=c_char * 256)
compute_properties = structure(
    0x4, max_group=c_uint32, limits=c_uint32 * 6, max_local=c_uint32, size_count=c_uint32, sizes=c_uint32 * 8
)
kernel_properties = structure(0x1E, counts=c_uint32 * 8, local=c_uint32, memory=c_uint32 * 2, uuid=c_uint8 * 32)
module_properties = structure(0x5, version=c_uint32, flags=c_uint32, limits=c_uint32 * 5, uuid=c_uint8 * 16)
context_desc = structure(0xD, flags=c_uint32)
queue_desc = structure(0xE, place=c_uint32 * 2, flags=c_uint32, settings=c_uint32 * 2)
memory_desc = structure(0x15, settings=c_uint32 * 2)
module_desc = structure(0x1B, format=c_uint32, size=c_size_t, code=c_char_p, flags=c_char_p, constants=c_void_p)
kernel_desc = structure(0x1D, flags=c_uint32, name=c_char_p)


def three(values: list[int], fill: int) -> list[int]:
    return [*values, fill, fill, fill][:3]


@contextmanager
def output_kept(results: dict[int, bytes]) -> Iterator[None]:
    with tempfile.TemporaryFile() as file:
        usual = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            yield
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(usual, 1)
            os.close(usual)
        file.seek(0)
        results[PRINTED] = file.read()


class Device:
    def __init__(self, loader: Loader, index: int) -> None:
        self.ze = loader
        driver, self.handle = loader.devices[index]
        self.context = loader.create("zeContextCreate", driver, byref(context_desc()))
        desc = queue_desc(flags=QUEUE_IN_ORDER)
        self.commands = loader.create("zeCommandListCreateImmediate", self.context, self.handle, byref(desc))
        self.pages = Pages(loader, self.context, self.handle)

    def describe(self) -> DeviceInfo:
        general, compute, module = device_properties(), compute_properties(), module_properties()
        self.ze.call("zeDeviceGetProperties", self.handle, byref(general))
        self.ze.call("zeDeviceGetComputeProperties", self.handle, byref(compute))
        self.ze.call("zeDeviceGetModuleProperties", self.handle, byref(module))
        lacking = {name for name, flag in EXTENSION_FLAGS.items() if not module.flags & flag}
        sizes = set(compute.sizes[: compute.size_count])
        return DeviceInfo(general.name.decode(), general.type == DEVICE_TYPE_CPU, lacking, compute.max_group, sizes)

    def run(self, spirv: bytes, launches: list[Launch], build_flags: str) -> list[dict[int, bytes]]:
        """The contents of the buffers after each launch."""
        module = self.build(spirv, build_flags)
        try:
            return [self.launch(module, launch) for launch in launches]
        finally:
            self.ze.call("zeModuleDestroy", module)

    def build(self, spirv: bytes, flags: str) -> c_void_p:
        desc = module_desc(size=len(spirv), code=spirv, flags=flags.encode())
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

    def append(self, command: str, *arguments: object) -> None:
        self.ze.call("zeCommandListAppend" + command, self.commands, *arguments, None, 0, None)

    def wait(self) -> None:
        self.ze.call("zeCommandListHostSynchronize", self.commands, FOREVER)

    def local_memory_left(self, kernel: c_void_p) -> int:
        compute, own = compute_properties(), kernel_properties()
        self.ze.call("zeDeviceGetComputeProperties", self.handle, byref(compute))
        self.ze.call("zeKernelGetProperties", kernel, byref(own))
        return int(compute.max_local - own.local)

    def place_buffers(self, launch: Launch, cleanup: ExitStack) -> dict[int, int]:
        """The address for each argument that takes one."""
        addresses: dict[int, int] = {}
        for index, data in launch.buffers.items():
            if launch.guard:
                addresses[index] = self.pages.beside_guard(len(addresses), len(data), launch.guard == "end")
            else:
                request = byref(memory_desc()), c_size_t(len(data)), c_size_t(128), self.handle
                memory = self.ze.create("zeMemAllocDevice", self.context, *request)
                cleanup.callback(self.ze.call, "zeMemFree", self.context, memory)
                addresses[index] = memory.value or 0
        for number, (index, parts) in enumerate(launch.sparse.items()):
            addresses[index] = self.pages.origin(number, tuple(range(at, at + len(data)) for at, data in parts.items()))
        return addresses | {index: addresses[other] for index, other in launch.aliases.items()}

    def create_kernel(
        self, module: c_void_p, name: str, launch: Launch, addresses: dict[int, int], cleanup: ExitStack
    ) -> c_void_p:
        kernel = self.ze.create("zeKernelCreate", module, byref(kernel_desc(name=name.encode())))
        cleanup.callback(self.ze.call, "zeKernelDestroy", kernel)
        values = launch.values | {index: (8, bytes(c_uint64(address))) for index, address in addresses.items()}
        if launch.all_local_memory is not None:
            values[launch.all_local_memory] = self.local_memory_left(kernel), None
        for index, (size, value) in values.items():
            self.ze.call("zeKernelSetArgumentValue", kernel, index, c_size_t(size), value)
        return kernel

    def launch(self, module: c_void_p, launch: Launch) -> dict[int, bytes]:
        with ExitStack() as cleanup:
            addresses = self.place_buffers(launch, cleanup)
            contents = {index: {0: data} for index, data in launch.buffers.items()} | launch.sparse
            parts = [
                (index, c_void_p(addresses[index] + offset), ctypes.create_string_buffer(data, len(data)))
                for index in contents
                for offset, data in contents[index].items()
            ]
            for name, value in launch.variables.items():
                address = self.ze.create("zeModuleGetGlobalPointer", module, name.encode(), None)
                self.append("MemoryCopy", address, value, c_size_t(len(value)))
            for _, address, data in parts:
                self.append("MemoryCopy", address, data, c_size_t(len(data)))
            self.wait()

            names = filter(None, (launch.earlier_kernel, launch.kernel))
            kernels = [self.create_kernel(module, name, launch, addresses, cleanup) for name in names]
            results = dict.fromkeys(contents, b"")
            with output_kept(results) if launch.prints else ExitStack():
                for kernel in kernels:
                    self.append("LaunchKernel", kernel, self.set_shape(kernel, launch))
                self.wait()

            for _, address, data in parts:
                self.append("MemoryCopy", data, address, c_size_t(len(data)))
            self.wait()
            for index, _, data in parts:
                results[index] += data.raw
            return results
