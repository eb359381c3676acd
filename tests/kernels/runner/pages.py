"""Device memory with holes in it, so that a stray access faults and a huge buffer costs little."""

from __future__ import annotations

from ctypes import byref, c_size_t, c_uint32, c_void_p

from .loader import Loader, structure

READ_WRITE = 1
physical_memory_desc = structure(0x20, flags=c_uint32, size=c_size_t)


class Pages:
    """Mapping is slow, so what is mapped stays, and serves later launches too."""

    def __init__(self, loader: Loader, context: c_void_p, device: c_void_p) -> None:
        self.ze, self.context, self.device = loader, context, device
        self.origins: dict[object, int] = {}

    def page_size(self) -> int:
        size = c_size_t()
        self.ze.call("zeVirtualMemQueryPageSize", self.context, self.device, c_size_t(1), byref(size))
        return size.value

    def map(self, address: int, size: int) -> None:
        pages = self.ze.create("zePhysicalMemCreate", self.context, self.device, byref(physical_memory_desc(size=size)))
        self.ze.call("zeVirtualMemMap", self.context, c_void_p(address), c_size_t(size), pages, c_size_t(0), READ_WRITE)

    def origin(self, owner: int, ranges: tuple[range, ...]) -> int:
        """An address at the start of a page. Only the pages that hold these offsets from it are mapped."""
        if (owner, ranges) not in self.origins:
            page = self.page_size()
            spans = [
                (offsets.start // page * page, -(-offsets.stop // page) * page)
                for offsets in sorted(ranges, key=lambda offsets: offsets.start)
            ]
            low, high = spans[0][0] - page, spans[-1][1] + page
            reserved = self.ze.create("zeVirtualMemReserve", self.context, None, c_size_t(high - low))
            origin = self.origins[owner, ranges] = (reserved.value or 0) - low
            for start, stop in spans:
                self.map(origin + start, stop - start)
        return self.origins[owner, ranges]

    def beside_guard(self, owner: int, size: int, ends_there: bool) -> int:
        """The address of a buffer that ends before an unmapped page, or else starts after one."""
        room = 1 << max(size.bit_length(), 20)
        return self.origin(owner, (range(-room, 0),)) - size if ends_there else self.origin(owner, (range(room),))
