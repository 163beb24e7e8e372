"""Users' text where it could be taken for something else."""

import re
from typing import TypeVar

T = TypeVar("T")


def file_name(camera: str) -> str:
    """A camera's id as one file name on any system. Different ids give different names."""
    return re.sub(r'^\.|[%/\\:*?"<>|]', lambda character: f"%{ord(character[0]):02X}", camera)


def csv_cell(value: T) -> T | str:
    """Text that a spreadsheet would run as a formula gets the leading apostrophe that keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
