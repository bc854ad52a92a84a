"""Files that are sent with a user's message."""

import base64
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from signoff.errors import UsageError
from signoff.values import Json, Obj, map_text

MAX_BYTES = 10 << 20
MEDIA_PARTS = ("image", "audio", "video", "document")
"""The types of content part other than text."""
_DISTINCTIVE_LENGTH = 64  # Base64 of this length is in no other text by chance


@dataclass(frozen=True)
class Attachment:
    """A file to send. Its content is read when it is first needed."""

    path: Path
    size: int

    @classmethod
    def of(cls, path: Path) -> "Attachment":
        """The attachment for a file. Raises UsageError if the file cannot be sent."""
        if not (os.access(path, os.R_OK) and path.is_file()):
            raise UsageError(f"cannot attach {path}: there is no such file, or it cannot be read")
        size = path.stat().st_size
        if not 0 < size <= MAX_BYTES:
            why = f"it is larger than {MAX_BYTES >> 20} MiB" if size else "it is empty"
            raise UsageError(f"cannot attach {path}: {why}")
        return cls(path.absolute(), size)

    @classmethod
    def kept(cls, name: str, encoded: str) -> "Attachment":
        """An attachment that was sent earlier, whose file may be gone."""
        attachment = cls(Path(name), len(base64.b64decode(encoded)))
        vars(attachment)["encoded"] = encoded
        return attachment

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def label(self) -> str:
        return f"{self.name}, {self.size:,} bytes"

    @cached_property
    def encoded(self) -> str:
        try:
            return base64.b64encode(self.path.read_bytes()).decode()
        except OSError as error:
            raise UsageError(f"cannot attach {self.path}: {error.strerror}") from None

    def as_part(self) -> Obj:
        """An AG-UI content part."""
        media_type = _media_type(self.path)
        return {
            "type": part_type(media_type),
            "source": {"type": "data", "value": self.encoded, "mimeType": media_type},
            "metadata": {"filename": self.name},
        }


def _media_type(path: Path) -> str:
    import mimetypes  # here, to keep it out of start-up

    media_type, compression = mimetypes.guess_type(path)
    if sys.platform == "win32":
        # Python's own table comes first. Programs change the registry: Excel claims `.csv`.
        media_type = mimetypes.MimeTypes().guess_type(path)[0] or media_type
    return media_type if media_type and not compression else "application/octet-stream"


def part_type(media_type: str) -> str:
    """The type of content part that carries a media type such as `image/png`."""
    medium = media_type.partition("/")[0]
    return medium if medium in MEDIA_PARTS else "document"


def without_bytes(value: Json, attachments: Sequence[Attachment]) -> Json:
    """A value with each attachment's name and size in place of its content."""

    def replace(text: str) -> str:
        for each in attachments:
            is_whole = text.rpartition("base64,")[2] == each.encoded
            if is_whole or len(each.encoded) >= _DISTINCTIVE_LENGTH:
                text = text.replace(each.encoded, f"[{each.label}]")
        return text

    return map_text(value, replace) if attachments else value
