"""Check parsed JSON or TOML against a msgspec schema, with messages that say what to change."""

import json
import re
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from stackelberg.games.errors import FileError, suggest

Schema = TypeVar("Schema")


class Strict(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A table in which an unknown key is an error."""


def parse_json(text: str | bytes) -> Any:
    """JSON text as Python data."""
    try:
        return json.loads(text)
    except ValueError as error:
        raise FileError(
            f"This is not complete JSON: {error}. Repair it there, or copy the file again."
        ) from error


def convert(data: Any, schema: type[Schema]) -> Schema:
    """`data` as an instance of `schema`."""
    try:
        return msgspec.convert(data, schema)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", "`")
        if unknown := re.match(r"Object contains unknown field `(.*?)`(?: - at `(.*)`)?", message):
            key, table = unknown.groups()
            where = f" in {table}" if table else ""
            known = _keys(msgspec.inspect.type_info(schema), re.findall(r"[^\W\d]\w*", table or ""))
            raise FileError(f"Unknown key {key!r}{where}. {suggest(key, known)}") from error
        remedy = "Add it." if "missing" in message else "Correct that value."
        raise FileError(f"{message}. {remedy}") from error


def _keys(info: Any, path: list[str]) -> list[str]:
    """The keys allowed in the table that a path of keys leads to."""
    if isinstance(info, msgspec.inspect.StructType):
        fields = {field.encode_name: field.type for field in info.fields}
        return _keys(fields.get(path[0]), path[1:]) if path else list(fields)
    inner = getattr(info, "types", None) or [getattr(info, "item_type", None)]
    return [key for each in inner if each is not None for key in _keys(each, path)]
