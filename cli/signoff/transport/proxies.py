"""Which proxy, if any, the environment names for a URL."""

import re
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

import httpx

from signoff.errors import TransportError
from signoff.transport.connection import port_of


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """The proxy to send this URL's requests to; None to send them directly."""
    settings = getproxies()
    scheme = url.scheme if url.scheme in settings else "all"
    address = settings.get(scheme)
    if not address or _is_this_machine(url) or _is_exempt(url, settings.get("no", "")):
        return None
    with suppress(ValueError, httpx.InvalidURL):
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
        if proxy.url.scheme in ("http", "https") and proxy.url.host:
            return proxy
    # The value is not quoted, because it may hold a password.
    raise TransportError(f"{scheme.upper()}_PROXY must hold an http:// or https:// URL")


def _is_this_machine(url: httpx.URL) -> bool:
    """A proxy would take these addresses for its own, and would see the credentials for nothing."""
    if address := _ip_address(url):
        return address.is_loopback or address.is_unspecified
    return _is_in_domain(url, "localhost")


def _is_exempt(url: httpx.URL, no_proxy: str) -> bool:
    if any(_matches(url, entry) for entry in re.findall(r"[^,\s]+", no_proxy.lower())):
        return True
    return bool(proxy_bypass(url.netloc.decode()))  # macOS keeps a list in its own settings


def _matches(url: httpx.URL, entry: str) -> bool:
    """Whether an entry of NO_PROXY covers the URL."""
    if entry == "*":
        return True
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]+)", entry):
        entry, port = with_port[1], int(with_port[2])
        if port != port_of(url):
            return False
    address = _ip_address(url)
    if address is None:
        return _is_in_domain(url, entry.lstrip("*").strip("."))
    try:
        return address in ip_network(re.sub(r"[\[\]]", "", entry), strict=False)
    except ValueError:
        return False


def _is_in_domain(url: httpx.URL, domain: str) -> bool:
    return f".{url.host.rstrip('.')}".endswith(f".{domain}")


def _ip_address(url: httpx.URL) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(url.host)
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address
