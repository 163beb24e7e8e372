"""Image files."""

from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from reid.errors import InputError
from reid.runtime import Image

SUFFIXES = {".avif", ".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
# Pillow goes by content, not by suffix, and some of its other readers start programs: EPS runs Ghostscript.
FORMATS = "JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF"
MAX_PIXELS = 8192 * 8192  # of any picture, still or in a video: twice an 8K frame


def read_image(path: Path) -> Image:
    """The picture as RGB (height, width, 3), turned upright if its EXIF data says so."""
    try:
        with PIL.Image.open(path, formats=FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise ValueError(f"it is larger than the limit of {MAX_PIXELS // 10**6} megapixels")
            picture = PIL.ImageOps.exif_transpose(file)
            if picture.mode.startswith("I;16"):  # Pillow would clip 16-bit grey to white
                picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            return np.array(picture.convert("RGB"))
    except PIL.UnidentifiedImageError:
        raise InputError(f"{path} is not an image of a kind that can be read: {', '.join(FORMATS)}") from None
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {path}: {getattr(error, 'strerror', None) or error}") from None


def list_images(folder: Path) -> list[Path]:
    """The images directly inside `folder`, sorted by name, without hidden files."""
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES)
