"""A YAML file as plain text values that remember their lines.

Every scalar stays as it was typed, so a camera called 010 or no keeps its name. The settings convert what they need.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from reid.errors import InputError

MAX_BYTES = 4_000_000
MAX_DEPTH = 16
MAX_VALUES = 500_000  # after aliases are expanded

Where: TypeAlias = tuple[str | int, ...]

_SECRETS = "password", "secret"
_NEVER_NULL = "id", "from", "to", "username", *_SECRETS  # keys whose value may really be "null" or "~"
_UNSEEN = {
    rb"^ *\t": "Indent with spaces, not tabs",
    rb"\xc2\xa0": "Replace the no-break space, on this line or the one before, with an ordinary one",
    rb"^```": "Remove the lines of backticks",
}
_HINTS = {
    "escape": "Put Windows paths in single quotes, or use forward slashes",
    "hexdecimal": "Put Windows paths in single quotes, or use forward slashes",
    "cannot start any token": "Put the value in single quotes",
    "alias": "Put a value that starts with * in single quotes",
    "expected ',' or": "Check the brackets, and put values that hold { } [ ] or a comma in single quotes",
    "mapping values": "Check the indentation, and put values that hold a colon and a space in single quotes",
    "nesting": f"The limit is {MAX_DEPTH} levels",
    "another document": "Remove the line of three dashes",
}


@dataclass
class Document:
    """The values in a file, and the line of each."""

    origin: str
    """The file, or whatever else messages should name."""
    values: Any = None
    _lines: dict[Where, int] = field(default_factory=dict)
    _count: int = 0

    @classmethod
    def read(cls, path: Path) -> "Document":
        """Errors give a line number but never the line's text, which may hold a password."""
        try:
            with path.open("rb") as file:
                return cls._parse(file.read(MAX_BYTES + 1), str(path))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    @classmethod
    def inline(cls, text: str, origin: str) -> "Document":
        """YAML that has no lines to speak of, such as the value of an option."""
        return cls(origin, cls._parse(text.encode(errors="surrogateescape"), origin).values)

    def describe(self, where: Where, message: str) -> str:
        """`message`, led by the file, the line and the key."""
        known = next((where[:size] for size in range(len(where), 0, -1) if where[:size] in self._lines), ())
        line = f":{self._lines[known]}" if known in self._lines else ""
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where).lstrip(".")
        end = "" if message.endswith((".", "?")) else "."
        return f"{self.origin}{line}: {key}{': ' if key else ''}{message}{end}"

    @classmethod
    def _parse(cls, content: bytes, origin: str) -> "Document":
        if len(content) > MAX_BYTES:
            raise InputError(f"{origin} is larger than the limit of {MAX_BYTES // 10**6} MB for settings")
        document = cls(origin)
        try:
            document._check_depth(content)
            root = yaml.compose(content, yaml.CBaseLoader)
        except yaml.MarkedYAMLError as error:
            problem, line = error.problem or "", error.problem_mark.line + 1 if error.problem_mark else 1
            hint = _hint(problem, content.splitlines()[max(line - 2, 0) : line])
            raise InputError(f"{origin}:{line}: not valid YAML: {problem}. {hint}.") from None
        except yaml.YAMLError:
            raise InputError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from None
        document.values = document._convert(root, ()) if root else {}
        document._lines.setdefault((), 1)
        return document

    def _check_depth(self, content: bytes) -> None:
        depth = 0
        for event in yaml.parse(content, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InputError(f"{self.origin} is nested more than {MAX_DEPTH} levels deep")

    def _convert(self, node: yaml.Node, where: Where) -> Any:
        self._count += 1
        self._lines.setdefault(where, node.start_mark.line + 1)
        if len(where) > MAX_DEPTH or self._count > MAX_VALUES:
            raise InputError(f"{self.origin}: its aliases expand past {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*where, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return node.value
        values: dict[str, Any] = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else "?"
            earlier = self._lines.get((*where, name))
            self._lines[*where, name] = key.start_mark.line + 1
            if earlier:
                message = f"this key is also on line {earlier}. Remove one, or start the next list item with a dash"
                raise InputError(self.describe((*where, name), message))
            unset = isinstance(value, yaml.ScalarNode) and not value.style and value.value in ("", "~", "null")
            in_braces = isinstance(node, yaml.MappingNode) and node.flow_style
            if in_braces and unset and not value.value:  # it may be the rest of a password, so it is not named
                raise InputError(self.describe(where, "a key has no value. Put text that holds a comma in quotes"))
            if unset and name in _SECRETS and not value.value:
                raise InputError(self.describe((*where, name), "it is empty. If it starts with #, put it in quotes"))
            if not unset or (name in _NEVER_NULL and value.value):
                values[name] = self._convert(value, (*where, name))
        merged = values.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError(self.describe((*where, "<<"), "only keys and values can be merged"))
            values = defaults | values
        return values


def _hint(problem: str, lines: list[bytes]) -> str:
    """`lines` end with the one at which reading failed. What is hard to see in them comes first."""
    for pattern, hint in _UNSEEN.items():
        if any(re.search(pattern, line) for line in lines):
            return hint
    return next((hint for sign, hint in _HINTS.items() if sign in problem), "Check the indentation and colons")
