"""Images, as arrays [height, width, channels], brought to one size and one number of channels."""

import numpy as np
from PIL import Image

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def scaled(image: np.ndarray, factor: float) -> np.ndarray:
    height, width = (max(1, round(side * factor)) for side in image.shape[:2])
    if (height, width) == image.shape[:2]:
        return image
    is_rgb = image.dtype == np.uint8 and image.shape[2] == 3  # which Pillow takes in one piece
    parts = map(Image.fromarray, [image] if is_rgb else image.transpose(2, 0, 1))
    resized = (part.resize((width, height), Image.Resampling.BILINEAR) for part in parts)
    return np.dstack([*map(np.asarray, resized)])


def shrunk(image: np.ndarray, side: int) -> np.ndarray:
    if image.dtype != np.uint8 and not np.isfinite(image).all():
        raise ValueError("some of its pixels are not finite numbers")
    return scaled(image, min(1, side / max(image.shape[:2])))


def framed(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Scaled to fit without distortion, and centred on the colour of its own border."""
    image = scaled(image, min(height / image.shape[0], width / image.shape[1]))
    rows, columns, channels = image.shape
    if (rows, columns) == (height, width):
        return image
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    canvas = np.full((height, width, channels), np.median(border, axis=0), image.dtype)
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas[top : top + rows, left : left + columns] = image
    return canvas


def with_channels(image: np.ndarray, count: int) -> np.ndarray:
    if image.shape[2] == count:
        return image
    if (image.shape[2], count) == (1, 3):
        return image.repeat(count, 2)
    if (image.shape[2], count) != (3, 1):
        raise ValueError(f"it has {image.shape[2]} channels, where {count} are needed")
    grey = image @ LUMA[:, None]
    return grey.round().astype(np.uint8) if image.dtype == np.uint8 else grey
