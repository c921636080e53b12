"""`firstfail doctor`'s check of the proxy through which GitHub is reached."""

import aiohttp
from yarl import URL

from bot.edges.proxies import proxy_for
from bot.features.install.model import Diagnostic, Health

_TIMEOUT = aiohttp.ClientTimeout(total=10)


async def check_proxy(session: aiohttp.ClientSession, api_url: str) -> Diagnostic | None:
    """Return None if no proxy is set. The proxy's password is never shown."""
    if (setting := proxy_for(api_url)) is None:
        return None
    target = URL(api_url)
    fix = f"Set {target.scheme}_proxy to http://HOST:PORT, or add {target.host} to no_proxy."
    try:
        proxy = URL(setting).origin()
    except ValueError:
        return Diagnostic("proxy", Health.PROBLEM, "the proxy's address is not a URL", fix)
    if proxy.scheme not in ("http", "https"):
        return Diagnostic("proxy", Health.PROBLEM, f"{proxy} is not an HTTP proxy", fix)
    try:
        async with session.get(
            target, proxy=setting, timeout=_TIMEOUT, allow_redirects=False
        ) as reply:
            status = reply.status
    except aiohttp.ClientHttpProxyError as error:
        if (status := error.status) != 407:
            return Diagnostic(
                "proxy", Health.PROBLEM, f"{proxy} refuses {target.host} with {status}", fix
            )
    except aiohttp.ClientConnectorCertificateError:
        fix = "If the proxy inspects TLS, set SSL_CERT_FILE to its certificate authority."
        return Diagnostic(
            "proxy", Health.PROBLEM, f"the certificate from {proxy} isn't trusted", fix
        )
    except (aiohttp.ClientError, TimeoutError):
        return Diagnostic("proxy", Health.PROBLEM, f"no answer came through {proxy}", fix)
    if status == 407:
        fix = "Put them in the proxy's address: http://USER:PASSWORD@HOST:PORT."
        return Diagnostic("proxy", Health.PROBLEM, f"{proxy} needs a valid user and password", fix)
    if status in (502, 503, 504):
        return Diagnostic(
            "proxy", Health.PROBLEM, f"{proxy} can't reach {target.host} ({status})", fix
        )
    return Diagnostic("proxy", Health.OK, f"{target.host} is reached through {proxy}")
