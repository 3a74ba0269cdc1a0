"""Pack the running tinygnn into a wheel.

It is pure Python, so its installed files are all that a wheel holds. That works alike for a
checkout, a wheel and a git URL, with no network and no build tool.
"""

import base64
import hashlib
import io
import zipfile
from importlib import metadata
from pathlib import Path

import tinygnn


def wheel() -> tuple[str, bytes]:
    """The wheel's file name and content."""
    try:
        installed = metadata.distribution("tinygnn")
    except metadata.PackageNotFoundError:
        raise ImportError("tinygnn is not installed: run `pip install .` in its folder") from None
    package, info = Path(tinygnn.__file__).parent, f"tinygnn-{installed.version}.dist-info"
    files = {
        f"tinygnn/{path.relative_to(package).as_posix()}": path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    fields = ["Metadata-Version: 2.1", "Name: tinygnn", f"Version: {installed.version}"]
    fields += [f"{key}: {installed.metadata[key]}" for key in ("License", "Requires-Python")]
    fields += [f"Requires-Dist: {r}" for r in installed.requires or [] if "extra ==" not in r]
    texts = {
        "METADATA": "\n".join(fields),
        "WHEEL": "Wheel-Version: 1.0\nGenerator: tinygnn\nRoot-Is-Purelib: true\nTag: py3-none-any",
        "entry_points.txt": "[console_scripts]\ntinygnn = tinygnn.cli:main",
    }
    files |= {f"{info}/{name}": f"{text}\n".encode() for name, text in texts.items()}
    files |= {
        f"{info}/LICENSE": f.read_binary() for f in installed.files or [] if f.name == "LICENSE"
    }
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return f"tinygnn-{installed.version}-py3-none-any.whl", content.getvalue()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
