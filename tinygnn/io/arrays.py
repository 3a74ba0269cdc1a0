"""Arrays and a JSON description in one .npz file. Nothing in it is pickled, so none of it runs."""

import json
import pickle
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.io.writing import FilePath, replacing

FORMAT_VERSION = 2  # raised whenever the last release could not read what is saved now
MAX_BYTES = 2**31  # once unpacked
_HEADER = "__tinygnn__"

# What the readers of archives, arrays and pickles raise when a file is not what it should be.
DAMAGE = (
    *(ValueError, TypeError, LookupError, AttributeError, EOFError, RuntimeError, SyntaxError),
    *(pickle.UnpicklingError, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


def save_arrays(
    path: FilePath,
    kind: str,
    arrays: Mapping[str, ArrayLike],
    meta: Mapping[str, Any] | None = None,
) -> None:
    """Write the named `arrays` to `path`, whole or not at all.

    `kind` says what the file holds, and `meta` is kept as JSON.
    """
    header = json.dumps({"kind": kind, "version": FORMAT_VERSION, "meta": dict(meta or {})})
    members = {name: np.asarray(array) for name, array in arrays.items()}
    members[_HEADER] = np.frombuffer(header.encode(), np.uint8)
    if sum(array.nbytes + 256 for array in members.values()) > MAX_BYTES:
        raise ValueError(f"cannot save more than {MAX_BYTES:,} bytes in {path}")
    with replacing(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            if array.dtype.hasobject:
                raise ValueError(f"{name} holds Python objects: save text with .astype(str)")
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load_arrays(path: FilePath, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The `arrays` and `meta` that `save_arrays` wrote to `path`, if it is of this `kind`."""
    with open(path, "rb") as file:  # outside the `try`: a missing file is not a damaged one
        try:
            return _unpack(zipfile.ZipFile(file), kind)
        except (zipfile.BadZipFile, OSError):
            reason = "it is cut short, damaged, or another kind of file"
        except DAMAGE as error:
            reason = str(error)
    raise ValueError(f"{path} is not a usable {kind} file ({reason})")


def _unpack(archive: zipfile.ZipFile, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
    if f"{_HEADER}.npy" not in archive.namelist():
        raise ValueError("tinygnn did not write it")
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
        for name in archive.namelist()
    }
    header = json.loads(arrays.pop(_HEADER).tobytes())
    if header["version"] > FORMAT_VERSION:
        raise ValueError(
            f"it has format {header['version']}, past {FORMAT_VERSION}: upgrade tinygnn"
        )
    if header["kind"] != kind:
        raise ValueError(f"it is of the kind {header['kind']!r}")
    return arrays, header["meta"]
