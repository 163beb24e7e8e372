"""How the spool and the cursors write JSON, so that everything comes back exactly as it was."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # those who only read these types start sooner without pydantic
    from pydantic import ConfigDict

EXACT_JSON: "ConfigDict" = {"ser_json_bytes": "base64", "val_json_bytes": "base64", "ser_json_inf_nan": "constants"}


@dataclass(frozen=True)
class AsList:
    """Marks an array field, which pydantic then saves as nested lists."""

    dtype: type[np.generic]

    def __get_pydantic_core_schema__(self, *_: Any) -> Any:
        from pydantic_core import core_schema

        as_list = core_schema.plain_serializer_function_ser_schema(lambda array: array.tolist())
        return core_schema.no_info_plain_validator_function(
            lambda rows: np.array(rows, self.dtype), serialization=as_list
        )


SavedArray = Annotated[NDArray[np.float64], AsList(np.float64)]
