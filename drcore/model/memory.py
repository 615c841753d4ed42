"""Keeps large buffers from going back to the system between pictures."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def reuse_freed_memory(most: int = 2**28) -> None:
    """glibc maps each large array afresh, and faulting its pages in costs more than filling it."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, most)
