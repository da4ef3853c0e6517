"""A JPEG XL's ICC profile. imagecodecs does not hand it over, so the libjxl that it has loaded is asked directly."""

import ctypes
from importlib import import_module

from daftgan_core.errors import InputError

_COLOUR_ENCODING = 0x100
_ORIGINAL = 0


def read_profile(codestream: bytes) -> bytes:
    library = ctypes.CDLL(import_module("imagecodecs._jpegxl").__file__)
    size = ctypes.c_size_t()
    if not hasattr(library, "JxlDecoderCreate"):  # it is linked in, with its names hidden
        raise InputError("its ICC profile cannot be read on this system: convert it to PNG or TIFF first")
    library.JxlDecoderCreate.restype = ctypes.c_void_p
    decoder = ctypes.c_void_p(library.JxlDecoderCreate(None))
    try:
        library.JxlDecoderSubscribeEvents(decoder, _COLOUR_ENCODING)
        library.JxlDecoderSetInput(decoder, codestream, ctypes.c_size_t(len(codestream)))
        if library.JxlDecoderProcessInput(decoder) != _COLOUR_ENCODING:
            raise ValueError("its ICC profile is damaged")
        library.JxlDecoderGetICCProfileSize(decoder, _ORIGINAL, ctypes.byref(size))
        profile = ctypes.create_string_buffer(size.value)
        library.JxlDecoderGetColorAsICCProfile(decoder, _ORIGINAL, profile, size)
        return profile.raw
    finally:
        library.JxlDecoderDestroy(decoder)
