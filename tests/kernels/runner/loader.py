"""Calls into the loader, through ctypes."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_uint32, c_void_p
from typing import Any


class ApiError(Exception):
    """A call returned an error code."""


def structure(stype: int, **fields: Any) -> Callable[..., Any]:
    members = [("stype", c_uint32), ("pNext", c_void_p), *fields.items()]
    layout = type("Structure", (ctypes.Structure,), {"_fields_": members})
    return lambda **values: layout(stype=stype, **values)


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
