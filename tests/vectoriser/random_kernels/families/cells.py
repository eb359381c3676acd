"""Each work-item writes and reads an element of its own, of several types, by several kinds of index."""

from ..expressions import Expressions, Place
from ..frame import WORDS
from ..parameters import Kind, Parameter, noise, zeros
from .family import Family

# `cells` holds an array of each type, with an element for each work-item. These are their offsets for one work-item.
CELLS = {"uint4": 0, "struct record": 16, "uint2": 32, "ulong": 48, "double": 64, "float": 80, "ushort": 96}
CELL_BYTES = 112
OWN_CELLS = ["id", "(int)id", "total - 1 - id", "own", "x * (total / width) + id / width", "(id + a) % total"]


def fields(e: Expressions, place: Place) -> str:
    """Stores to some fields of a struct, in any order."""
    kind, count = e.once("members", lambda: (e.pick("uchar", "ushort", "uint", "ulong"), e.random.randint(2, 8)))
    order = e.random.sample(range(count), count - e.random.choice([0, 0, 0, 1]))
    return " ".join(f"((global {kind} *)members)[id * {count}ul + {i}] = {e.leaf(place)};" for i in order)


def statement(e: Expressions, place: Place) -> str:
    if e.random.random() < 0.25:
        return fields(e, place)
    kind, value, target = e.pick(*CELLS), e.value(place, 1), e.pick(*WORDS)
    cell = f"((global {kind} *)(cells + {CELLS[kind]} * total))[{e.once(kind, lambda: e.pick(*OWN_CELLS))}]"
    choices = {
        "uint4": [f"{cell} = quad;", f"{cell} += quad;", f"quad ^= {cell};"],
        "uint2": [f"{cell} = (uint2){{{value}, sum}};", f"{cell} += (uint2){{{value}, 1}};"],
        "struct record": [f"{cell}.word = {value};", f"{cell}.bytes[{value} % 3]++;", f"record = {cell};"],
        "ulong": [f"{cell} = wide * {value};", f"wide += {cell};"],
        "double": [f"{cell} = {value} * 0.25;", f"{target} += (uint){cell};"],
        "float": [f"{cell} = ({value} & 4095) * 0.5f;", f"{target} += (uint){cell};"],
        "ushort": [f"{cell} = {value};", f"{cell} += {value};", f"{target} += {cell};"],
    }
    return e.pick(*choices[kind])


PARAMETERS = {
    "cells": Parameter("global uchar *", Kind.OUTPUT, zeros(CELL_BYTES)),
    "members": Parameter("global uchar *", Kind.OUTPUT, noise(64)),
}
FAMILY = Family(statement, PARAMETERS)
