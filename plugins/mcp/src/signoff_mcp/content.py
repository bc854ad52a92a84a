"""An MCP tool's result as the content of an AG-UI tool message."""

import json

from ag_ui.core import (
    AudioPart,
    ContentPart,
    DataSource,
    DocumentPart,
    ImagePart,
    TextPart,
    VideoPart,
)
from mcp import types


def content_of(result: types.CallToolResult) -> str | list[ContentPart]:
    """A result's content. It is plain text where possible, since not every agent reads parts."""
    parts = [_part(block) for block in result.content]
    texts = [part.text for part in parts if isinstance(part, TextPart)]
    if not texts and result.structured_content is not None:  # otherwise the text repeats it
        texts = [json.dumps(result.structured_content, ensure_ascii=False)]
        parts.insert(0, TextPart(text=texts[0]))
    return "\n".join(texts) if len(texts) == len(parts) else parts


def _part(block: types.ContentBlock) -> ContentPart:
    if isinstance(block, types.TextContent):
        return TextPart(text=block.text)
    if isinstance(block, types.ImageContent | types.AudioContent):
        return _media(block.data, block.mime_type)
    if isinstance(block, types.ResourceLink):
        # Not a URL source: the agent would fetch it, and it may mean something only to the server.
        return TextPart(text=block.model_dump_json(by_alias=True, exclude_none=True))
    if isinstance(block.resource, types.TextResourceContents):
        return TextPart(text=block.resource.text)
    return _media(block.resource.blob, block.resource.mime_type or "application/octet-stream")


def _media(base64: str, mime_type: str) -> ContentPart:
    source = DataSource(value=base64, mime_type=mime_type)
    match mime_type.partition("/")[0]:
        case "image":
            return ImagePart(source=source)
        case "audio":
            return AudioPart(source=source)
        case "video":
            return VideoPart(source=source)
    return DocumentPart(source=source)
