"""An image file as a person sees it in a viewer.

An image is an array [height, width, channels] of bytes, or of floats where bytes would lose detail.
"""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile

from gdlbench.data.limits import PIXELS, at_most
from gdlbench.domains.grids.readers.brightness import Span
from gdlbench.domains.grids.readers.resizing import shrunk
from gdlbench.domains.grids.readers.tiff import Raster, read_tiff

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
#: Whatever its extension, a file goes to no other decoder.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
#: For each EXIF orientation, the quarter turns anticlockwise, and whether a mirror follows.
ORIENTATIONS = {2: (0, 1), 3: (2, 0), 4: (2, 1), 5: (3, 1), 6: (3, 0), 7: (1, 1), 8: (1, 0)}


class Picture(NamedTuple):
    pixels: np.ndarray
    #: Its height and width before it was shrunk.
    original: tuple[int, ...]
    #: The values of an array. None for an image file whose format says what white is.
    span: Span | None = None
    #: What its file holds and the pixels do not.
    unused: str = ""
    #: The class of each pixel, where images come with masks.
    mask: Any = None


def from_array(image: np.ndarray, side: int) -> Picture:
    span = Span.of(image)
    # A mask of 0 and 1 would lose its edges to rounding, if it were scaled as bytes.
    kind = np.uint8 if span.fits_bytes and span.peak != 1 else np.float32
    return Picture(shrunk(image.astype(kind, copy=False), side), image.shape[:2], span)


def read_image(path: Path, side: int) -> Picture:
    """The image, shrunk to `side` or less."""
    with path.open("rb") as stream:
        is_tiff = stream.read(2) in (b"II", b"MM")
    if is_tiff and (raster := read_tiff(path)):
        size, unused = raster.values.shape[:2], ""
        if raster.alpha and (raster.values[..., raster.alpha] != raster.white).any():
            unused = "a band that the TIFF marks as transparency"  # as writers do by default
    else:
        with warnings.catch_warnings(action="ignore"), open_image(path) as file:
            size = file.height, file.width
            at_most(file.height * file.width, PIXELS, "pixels")
            animated = file.format in ("GIF", "PNG", "WEBP") and getattr(file, "is_animated", False)
            unused = "all but the first frame" if animated else ""
            file.draft(None, (4 * side, 4 * side))  # a photograph need not be decoded in full
            raster = decoded(file, path)
    turns, mirrored = ORIENTATIONS.get(raster.orientation, (0, 0))
    pixels = np.rot90(on_white(raster), turns)[:, :: -1 if mirrored else 1]
    if not raster.white:
        return from_array(pixels, side)
    if pixels.shape[2] == 3 and is_grey(pixels[::16, ::16]) and is_grey(pixels):  # a glance first
        pixels = pixels[..., :1]
    return Picture(shrunk(pixels, side), size[::-1] if turns % 2 else size, unused=unused)


def is_grey(pixels: np.ndarray) -> bool:
    return all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))


def decoded(file: ImageFile.ImageFile, path: Path) -> Raster:
    """By Pillow, except where it would keep only 8 of 16 bits."""
    codec, _, offset, layout = file.tile[0] if file.tile else (None, None, 0, None)
    file.load()
    orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
    if file.mode[0] in "FI" and not file.has_transparency_data:
        return Raster(np.asarray(file)[..., None], None if file.mode == "F" else 65535, orientation)
    if file.format == "PNG" and str(layout).endswith(";16B"):
        from imagecodecs import png_decode

        values = np.atleast_3d(png_decode(path.read_bytes()))
        return Raster(values, 65535, orientation, {2: 1, 4: 3}.get(values.shape[2]))
    if codec == "ppm" and file.mode == "RGB" and isinstance(layout, tuple) and layout[1] > 255:
        values = np.fromfile(path, ">u2", 3 * file.height * file.width, offset=offset)
        return Raster(values.reshape(file.height, file.width, 3), layout[1])
    image: Image.Image = file
    if file.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", file.size, "white"), file.convert("RGBA"))
    return Raster(np.asarray(image.convert("RGB")), 255, orientation)


def on_white(raster: Raster) -> np.ndarray:
    """Opaque, as bytes or from 0 to 1; or as it is, if its white is not known."""
    if not raster.white or (raster.white == 255 and raster.alpha is None):
        return raster.values
    values = raster.values.astype(np.float32) / raster.white
    if raster.alpha is not None:
        opacity, values = values[..., [raster.alpha]], np.delete(values, raster.alpha, 2)
        values = (values if raster.premultiplied else values * opacity) + (1 - opacity)
    return values if raster.white > 255 else (255 * values).round().clip(0, 255).astype(np.uint8)


def open_image(path: Path) -> ImageFile.ImageFile:
    try:
        return Image.open(path, formats=FORMATS)
    except Image.UnidentifiedImageError:
        raise ValueError("it is not an image, or it is damaged") from None
    except Image.DecompressionBombError:
        raise ValueError(f"it is over the limit of {PIXELS:,} pixels") from None
