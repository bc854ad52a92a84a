"""What `chat` takes from signoff.yaml. It can be pointed anywhere, so it takes less."""

from dataclasses import replace
from urllib.parse import urlsplit

from signoff.scenario.document import Document
from signoff.scenario.format import Settings
from signoff.scenario.sources import Options, Source
from signoff.scenario.variables import expand


def for_chat(options: Options) -> Options:
    """No rules, and no credentials unless the URL is on that file's own origin."""
    config, url = options.config, options.flags.spec.url
    dropped = {"policy", "effects"}
    if url is not None and not (config.spec.url and _origin(url) == _origin(config.spec.url)):
        dropped |= {"headers", "forwarded_props"}
    kept = {key: value for key, value in config.spec.given().items() if key not in dropped}
    written = {key: config.document.value[key] for key in kept}
    document = Document(config.document.file, written)
    return replace(options, config=Source(Settings.model_construct(set(kept), **kept), document))


def _origin(url: str) -> object:
    try:
        parts = urlsplit(expand(url, None, {}, lenient=True))
        return (
            parts.scheme,
            parts.hostname,
            parts.port or {"http": 80, "https": 443}.get(parts.scheme),
        )
    except ValueError:
        return url
