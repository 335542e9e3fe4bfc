"""Class paths as Python programs give them."""

import os
from collections.abc import Iterable

PathLike = str | os.PathLike[str]
ClassPathLike = PathLike | Iterable[PathLike]


def class_path_text(class_path: ClassPathLike | None) -> str | None:
    if class_path is None:
        return None
    entries = [class_path] if isinstance(class_path, str | os.PathLike) else class_path
    return ":".join(os.fspath(entry) for entry in entries)
