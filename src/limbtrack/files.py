"""Reading the files that users type, and writing files whole or not at all."""

import json
import os
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from limbtrack.errors import InputError

MAX_TYPED_BYTES = 16 * 2**20


class Entry(BaseModel):
    """A table of a typed file. A misspelt key is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=BaseModel)


def read_json(path: Path) -> Any:
    return _read(path, "JSON", json.loads)


def read_toml(path: Path) -> dict[str, Any]:
    return _read(path, "TOML", lambda content: tomllib.loads(content.decode("utf-8-sig")))


def _read(path: Path, language: str, parse: Callable[[bytes], Any]) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_TYPED_BYTES + 1)
        if len(content) > MAX_TYPED_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_TYPED_BYTES >> 20} MB")
        return parse(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid {language}: {error}") from None


def validate(model: type[Model], content: Any, source: object) -> Model:
    """Check `content` against `model`; an error names `source` and the entry."""
    try:
        return model.model_validate(content)
    except ValidationError as errors:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    entry = "".join(steps).lstrip(".")
    cause = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        tables = [schema, *schema.get("$defs", {}).values()]
        keys = {key for table in tables for key in table.get("properties", ())}
        near = get_close_matches(str(error["loc"][-1]), keys - {error["loc"][-1]}, n=1)
        cause = f"unknown key; did you mean '{near[0]}'?" if near else "unknown key"
    raise InputError(f"{source}: {entry}: {cause}" if entry else f"{source}: {cause}")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block succeeds."""
    draft = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
