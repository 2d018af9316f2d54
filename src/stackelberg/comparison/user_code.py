"""Users' own solvers and games: sending them to workers, and noticing when they change."""

import dataclasses
import dis
import hashlib
import re
import site
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from stackelberg.games.errors import OptionError

_INSTALLED = (
    str(Path(dataclasses.__file__).parent),
    str(Path(__file__).parent.parent),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
_BOOKKEEPING = ("__firstlineno__", "__slotnames__", "__dataclass_fields__", "__annotations__")


def packed(thing: object, name: str, *, with_modules: bool) -> bytes:
    """A pickle for a worker. One on another machine needs the user's modules inside it."""
    registered = cloudpickle.list_registry_pickle_by_value()
    candidates = sys.modules.copy().items() if with_modules else ()
    modules = [
        module
        for key, module in candidates
        if _is_users(key) and module.__name__ == key and key not in registered
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(thing))
    except Exception as error:
        raise OptionError(
            f"{name} cannot be sent to another process: {error}. Let it open files, locks and "
            "connections when it runs, not when it is made."
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def digest(thing: object) -> str:
    """A hash of an object's data and of the user's code that it reaches, the same in any process.

    Pickles differ from one process to the next, and a notebook has no source file to hash.
    """
    hashed, stack, seen = hashlib.sha256(), [thing], dict[int, object]()
    while stack:
        part = stack.pop()
        if isinstance(part, str | bytes | int | float | None):
            hashed.update(repr(part).encode() + b"\0")
        elif isinstance(part, tuple):  # equal tuples may or may not be one object
            stack += [*part, len(part)]
        elif id(part) not in seen:
            seen[id(part)] = part
            stack += _parts(part)
    return hashed.hexdigest()[:20]


def _parts(thing: Any) -> list[Any]:
    match thing:
        case list():
            return [tuple(thing)]
        case set() | frozenset():
            return sorted(map(digest, thing))
        case Mapping():
            return [tuple(item for item in thing.items() if item[0] not in _BOOKKEEPING)]
        case np.ndarray():
            return [thing.shape, thing.tolist() if thing.dtype == object else thing.tobytes()]
        case CodeType():
            return [thing.co_code, thing.co_names, thing.co_consts]
        case FunctionType() if _is_users(thing.__module__):
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            used = [thing.__globals__.get(name) for name in _globals_read(thing.__code__)]
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]
        case type() if _is_users(thing.__module__):
            return [thing.__bases__, vars(thing)]
        case ModuleType() if _is_users(thing.__name__):
            return [{key: value for key, value in vars(thing).items() if key[:2] != "__"}]
        case type() | FunctionType() | ModuleType():
            return [getattr(thing, "__module__", None), thing.__name__]
        case property():
            return [thing.fget]
    if dataclasses.is_dataclass(thing) or _is_users(type(thing).__module__):
        return [type(thing), object.__getstate__(thing)]
    if hasattr(thing, "__wrapped__"):  # a static method, a cached function or a Numba kernel
        return [thing.__wrapped__]
    return [re.sub(r"0x[0-9a-f]+", "", repr(thing))]


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)


def _is_users(name: str) -> bool:
    """Whether a module is the user's own, and not part of Python or of an installed package."""
    if name == "__main__" or name not in sys.modules:
        return True
    file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
    return file.endswith(".py") and not file.startswith(_INSTALLED)
