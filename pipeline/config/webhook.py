"""The `webhook` of the cameras file."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator

from pipeline.values.address import complete_url, expand_variables, has_variables
from pipeline.values.vocabulary import EventKind
from reid.errors import InputError
from reid.settings import Settings


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Webhook(Settings):
    """Where a run posts its events. An empty filter leaves nothing out."""

    url: SecretStr = Field(max_length=4096)
    """Its login, path and query may all be secret."""
    secret: SecretStr | None = Field(None, min_length=1, max_length=4096)
    """The key that signs each post."""
    kinds: Annotated[tuple[EventKind, ...], BeforeValidator(_listed)] = ()
    cameras: Names = ()
    classes: Names = ()
    colours: Names = ()
    lines: Names = ()

    def address(self) -> str:
        """With `${NAME}` read from the environment. Never show it."""
        return _web_address(self.url.get_secret_value())

    def key(self) -> bytes | None:
        """The secret, with `${NAME}` read from the environment."""
        return expand_variables(self.secret.get_secret_value()).encode() if self.secret else None

    @model_validator(mode="before")
    @classmethod
    def _url_alone(cls, given: Any) -> Any:
        return {"url": given} if isinstance(given, str) else given

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: SecretStr) -> SecretStr:
        if not has_variables(url.get_secret_value()):  # only a run needs those to be set
            _web_address(url.get_secret_value())
        return url


def _web_address(written: str) -> str:
    url = complete_url(written.strip())
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:  # its message would quote the address
        pass
    raise InputError("the webhook's address should look like https://host/path")
