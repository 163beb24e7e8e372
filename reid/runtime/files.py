"""Writing a result so that nothing is lost."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reid.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` once it is whole, so a crash leaves the old file as it was."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
            scratch = Path(folder, path.name)
            yield scratch
            os.replace(scratch, path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def require_suffix(path: Path, *suffixes: str) -> None:
    """Keeps a slip such as `--out *.jpg` from overwriting an input."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"the output {path} must end in {' or '.join(suffixes)}")
