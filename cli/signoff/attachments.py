"""Files that are sent with a user's message."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from signoff.errors import UsageError
from signoff.values import Json, Obj, map_text

MAX_BYTES = 10 << 20
_LONG = 64  # Base64 of this length is in no other text by chance


@dataclass(frozen=True)
class Attachment:
    path: Path
    size: int

    @classmethod
    def of(cls, path: Path) -> "Attachment":
        """Raises UsageError for a file that cannot be sent. It is read only when it is."""
        if not (os.access(path, os.R_OK) and path.is_file()):
            raise UsageError(f"cannot attach {path}: there is no such file, or it cannot be read")
        size = path.stat().st_size
        if not 0 < size <= MAX_BYTES:
            why = f"it is larger than {MAX_BYTES >> 20} MiB" if size else "it is empty"
            raise UsageError(f"cannot attach {path}: {why}")
        return cls(path.absolute(), size)

    @classmethod
    def kept(cls, name: str, encoded: str) -> "Attachment":
        """One that was sent earlier, whose file may be gone."""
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
        import mimetypes  # here, to keep it out of start-up

        media_type, compression = mimetypes.guess_type(self.path)
        if compression or not media_type:
            media_type = "application/octet-stream"
        medium = media_type.partition("/")[0]
        return {
            "type": medium if medium in ("image", "audio", "video") else "document",
            "source": {"type": "data", "value": self.encoded, "mimeType": media_type},
            "metadata": {"filename": self.name},
        }


def without_bytes(value: Json, attachments: Sequence[Attachment]) -> Json:
    """A value with each attachment's name and size in place of its content."""

    def replace(text: str) -> str:
        for each in attachments:
            is_whole = text.rpartition("base64,")[2] == each.encoded
            if is_whole or len(each.encoded) >= _LONG:
                text = text.replace(each.encoded, f"[{each.label}]")
        return text

    return map_text(value, replace) if attachments else value
