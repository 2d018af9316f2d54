"""Reading and writing files, with errors that name the file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stackelberg.games.errors import FileError, StackelbergError

MAX_BYTES = 256 * 2**20

PathLike = str | os.PathLike[str]


def read_bytes(path: Path) -> bytes:
    """The contents of a file within the size limit."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise FileError(f"The file is past the limit of {MAX_BYTES >> 20} MB.")
            return file.read(MAX_BYTES)
    except OSError as error:
        raise FileError(f"Cannot read the file: {error.strerror}. Check the path.") from error


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, less any byte-order mark."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise FileError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from error


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file, or another source, before any of our errors raised inside."""
    try:
        yield
    except StackelbergError as error:
        raise type(error)(f"{source}: {error}") from error
    except RecursionError as error:
        raise FileError(f"{source}: The file is nested too deeply to be a game.") from error


def write_file(path: PathLike, content: str | bytes) -> None:
    """Replace a file in one step, so that a failed write leaves the old one whole."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(data)
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise FileError(
            f"{path}: Cannot write the file: {error.strerror}. Choose another path."
        ) from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: PathLike) -> None:
    """Refuse, before any long work, a path that plainly cannot be written."""
    if Path(path).is_dir():
        raise FileError(f"{path}: This is a folder. Give the name of a file.")
    if not Path(path).resolve().parent.is_dir():
        raise FileError(f"{path}: The folder does not exist. Create it, or choose another path.")
