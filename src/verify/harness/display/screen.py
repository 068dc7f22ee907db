"""Reads the largest window of the virtual display, through Xlib, and writes it as a PNG."""

from __future__ import annotations

import struct
import zlib
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, byref, c_int, c_ulong, c_void_p, string_at

ALL_PLANES, Z_PIXMAP = c_ulong(-1), 2
SMALLEST_SIDE = 16
Frame = tuple[int, int, bytes]


class XImage(Structure):
    _fields_ = [
        *((name, c_int) for name in ("width", "height", "xoffset", "format")),
        ("data", c_void_p),
        *((name, c_int) for name in ("byte_order", "unit", "bit_order", "pad", "depth", "bytes_per_line")),
    ]


xlib = CDLL("libX11.so.6")
xlib.XOpenDisplay.restype = c_void_p
xlib.XDefaultRootWindow.restype = c_ulong
xlib.XGetImage.restype = POINTER(XImage)
# A window can be hidden, or close between two calls. Xlib's own handler would end this process for that.
ignore_error = CFUNCTYPE(c_int, c_void_p, c_void_p)(lambda display, error: 0)
xlib.XSetErrorHandler(ignore_error)
display = c_void_p(xlib.XOpenDisplay(None))
root = c_ulong(xlib.XDefaultRootWindow(display))


def windows() -> list[c_ulong]:
    children, count = POINTER(c_ulong)(), c_int()
    xlib.XQueryTree(display, root, byref(c_ulong()), byref(c_ulong()), byref(children), byref(count))
    return [c_ulong(children[index]) for index in range(count.value)]


def geometry(window: c_ulong) -> list[int]:
    numbers = [c_int() for _ in range(6)]
    xlib.XGetGeometry(display, window, byref(c_ulong()), *map(byref, numbers))
    return [number.value for number in numbers[:4]]


def capture(window: c_ulong) -> Frame | None:
    """Width, height and BGRX pixels of the part that is on the screen; None for a hidden window."""
    x, y, width, height = geometry(window)
    _, _, screen_width, screen_height = geometry(root)
    left, top = max(0, -x), max(0, -y)
    width, height = min(width, screen_width - x) - left, min(height, screen_height - y) - top
    if min(width, height) < SMALLEST_SIDE:
        return None
    image = xlib.XGetImage(display, window, left, top, width, height, ALL_PLANES, Z_PIXMAP)
    if not image:
        return None
    pixels = string_at(image.contents.data, image.contents.bytes_per_line * height)
    xlib.XDestroyImage(image)
    return width, height, pixels


def largest_window() -> Frame | None:
    return max(filter(None, map(capture, windows())), key=lambda frame: len(frame[2]), default=None)


def png(width: int, height: int, pixels: bytes) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rgb = bytearray(width * height * 3)
    rgb[0::3], rgb[1::3], rgb[2::3] = pixels[2::4], pixels[1::4], pixels[0::4]
    rows = b"".join(b"\0" + rgb[start : start + width * 3] for start in range(0, len(rgb), width * 3))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + zlib.compress(rows, 1)) + chunk(b"IEND")
