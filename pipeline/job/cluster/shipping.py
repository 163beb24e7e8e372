"""Weights travel from the driver, so that nodes need neither the files nor the internet."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from detectors.hub import model_files
from reid.runtime import cache_dir
from reid.runtime.files import replacing


@dataclass(frozen=True)
class Parcel:
    """A model's file, or the files of its folder, by their paths below a common folder."""

    name: str
    files: Mapping[str, bytes]

    @classmethod
    def pack(cls, path: Path) -> "Parcel":
        files = model_files(path) if path.is_dir() else [path]
        return cls(path.name, {file.relative_to(path.parent).as_posix(): file.read_bytes() for file in files})

    def unpack(self) -> Path:
        """The model's path in this node's cache."""
        folder = cache_dir("shipped") / hashlib.sha256(b"".join(self.files.values())).hexdigest()[:16]
        for name, content in self.files.items():
            if not (folder / name).exists():
                with replacing(folder / name) as scratch:
                    scratch.write_bytes(content)
        return folder / self.name
