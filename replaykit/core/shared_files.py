"""Files that may be removed while they are being read. Windows allows that only if each reader has said so."""

import os
import sys
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

if sys.platform == "win32":
    import ctypes
    import errno
    import msvcrt
    from ctypes import wintypes

    _GENERIC_READ = 0x80000000
    _SHARE_READ_WRITE_DELETE = 7
    _OPEN_EXISTING = 3
    _INVALID_HANDLE = wintypes.HANDLE(-1).value

    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE
    _create_file.argtypes = (
        wintypes.LPCWSTR,
        wintypes.DWORD,
        wintypes.DWORD,
        wintypes.LPVOID,
        wintypes.DWORD,
        wintypes.DWORD,
        wintypes.HANDLE,
    )

    def _opener(path: str, flags: int) -> int:
        handle = _create_file(path, _GENERIC_READ, _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None)
        if handle != _INVALID_HANDLE:
            return msvcrt.open_osfhandle(handle, flags)
        error = ctypes.WinError(ctypes.get_last_error())
        if Path(path).is_dir():  # Windows says only that access is denied
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        raise OSError(error.errno, os.strerror(error.errno or errno.EIO), path)

else:
    _opener = os.open


def open_shared(path: Path) -> BinaryIO:
    """Open a file for reading, and leave others free to write, rename or remove it."""
    return open(path, "rb", opener=_opener)


def remove_shared(path: Path) -> None:
    """Remove a file, and free its name at once. Windows may keep a removed file's name until its last reader goes."""
    path.rename(path.with_name(f".{token_hex(8)}.old")).unlink()
