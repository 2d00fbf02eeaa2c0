"""What all sets of options share: how they are checked, explained and shown in help."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from riskcut.errors import RiskcutError, suggestion


def plain(value: Any) -> Any:
    """Turn NumPy and pandas scalars and arrays into Python's own."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.to_list() if hasattr(value, "to_list") else value


def one_or_many(value: Any) -> Any:
    value = plain(value)
    return [value] if isinstance(value, str | int | float) else value


# pandas allows columns named by integers; here every name is text.
Name = Annotated[str, BeforeValidator(str)]
Names = Annotated[tuple[Name, ...], BeforeValidator(one_or_many)]
Value = Annotated[bool | int | float | str, BeforeValidator(plain)]
Values = Annotated[tuple[Value, ...], BeforeValidator(one_or_many)]


class Options(BaseModel):
    """A checked, immutable set of options. The docstring under a field is its help text."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check the user's options. `None` stands for an option that was not given."""
        try:
            return cls.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            raise RiskcutError(explain(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, given: Any) -> Any:
        for name in given if isinstance(given, Mapping) else ():
            if name not in cls.model_fields:
                hint = suggestion(str(name), cls.model_fields)
                raise ValueError(f"There is no option {name!r}. {hint}")
        return given


def explain(error: ValidationError) -> str:
    """Describe the first fault that Pydantic found, in one sentence."""
    fault = error.errors()[0]
    # A location also names the branches of unions, such as `tuple[...]`, which help nobody.
    steps = [str(step) for step in fault["loc"] if "[" not in str(step)]
    where = ".".join(step for step in steps if step not in ("bool", "int", "float", "str"))
    if fault["type"] == "value_error":
        cause = str(fault["ctx"]["error"])
        return f"In {where}: {cause}" if where else cause
    hint = " Options for one column go in overrides." * isinstance(fault["input"], Mapping)
    cause = fault["msg"].removeprefix("Input ").partition(", unable to parse")[0]
    if isinstance(fault["input"], str) and fault["input"].endswith("%"):
        hint = " Write a share as a fraction, such as 0.05 for 5%."
    return f"{where} cannot be {fault['input']!r:.60}: {cause}.{hint}"


Function = TypeVar("Function", bound=Callable[..., Any])

READING_HELP = "\n\nWhen the data is a path, the options of `read` apply too."
_SHARED = f"""
    config
        A TOML settings file. Options given here override the file's.{READING_HELP}"""


def takes(kind: type[Options], shared: str = _SHARED) -> Callable[[Function], Function]:
    """Add the options of `kind` to a function's signature and docstring."""

    def document(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        options = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, field in kind.model_fields.items()
            if name not in signature.parameters
            for default in [field.get_default(call_default_factory=True)]
        ]
        rest = [p for p in signature.parameters.values() if p.kind == p.VAR_KEYWORD]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *options, *rest])
        helps = "".join(
            f"\n    {name}\n{textwrap.indent(field.description or '', 8 * ' ')}"
            for name, field in kind.model_fields.items()
        )
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions:{helps}{shared}"
        return function

    return document
