"""Which proxy a request goes through, by the variables that curl and git read."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

from yarl import URL


def proxy_for(url: str) -> str | None:
    """Return the proxy that the environment names for a URL.

    aiohttp's `trust_env` would do less, and would also send what `.netrc` holds.
    """
    target, proxies = URL(url, encoded=True), getproxies()
    proxy, host = proxies.get(target.scheme) or proxies.get("all"), target.host or ""
    if not proxy or proxy_bypass(host) or _in_a_range(host, proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _in_a_range(host: str, no_proxy: str) -> bool:
    """Whether an entry such as `10.0.0.0/8` covers the host."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return True
    return False
