"""Which files a source stands for."""

import glob
import os
import re
from pathlib import Path

from reid.errors import InputError, did_you_mean
from reid.images import SUFFIXES as IMAGE_SUFFIXES

_VIDEO = "264 265 3gp asf avi dav flv h264 h265 hevc m2ts m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv"
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in _VIDEO.split())


def local_path(written: str, folder: Path) -> Path:
    """A path as written in a file in `folder`, perhaps by someone on Windows."""
    exact = folder / Path(written).expanduser()
    return exact if exact.exists() else folder / Path(written.replace("\\", "/")).expanduser()


def find_files(source: Path) -> list[Path]:
    """The videos in a file, folder or glob, in natural order; or, if it holds no video, its pictures."""
    if source.is_file():
        return [source]
    # The folders that exist are taken literally: only what follows them is a pattern.
    root = next(folder for folder in (source, *source.parents) if folder.is_dir())
    pattern = "**/*" if root == source else str(source.relative_to(root))
    found = [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207 (skips hidden files)
    for suffixes in (VIDEO_SUFFIXES, IMAGE_SUFFIXES):
        if files := [path for path in found if path.suffix.lower() in suffixes and path.is_file()]:
            return sorted(files, key=natural_order)
    if root == source or glob.has_magic(pattern):
        raise InputError(f"no videos or pictures are in {source}")
    beside = [path.name for path in root.iterdir()]
    fix = did_you_mean(Path(pattern).parts[0], beside) if beside else ""
    raise InputError(f"{source} does not exist. {fix}".strip())


def natural_order(path: Path | str) -> list[int | str]:
    """Puts frame2 before frame10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(path)))]


def numbered_alike(one: Path, other: Path) -> bool:
    """Whether two files' names differ in nothing but their numbers."""
    return natural_order(one.name)[::2] == natural_order(other.name)[::2]


def as_text(path: Path) -> str:
    """A path as it is stored and shown, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")
