"""What keeps other sites' pages, open in a user's browser, from using the service.

Such a page can send a request to the loopback, which then has a foreign `Origin`. It can also point
its own name at the loopback (DNS rebinding) and read the answers; the `Host` is then foreign.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from bridging_plugin.integrations.service.admission import Refusal

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


@dataclass(frozen=True)
class Origins:
    names: Collection[str] = ()
    """Those that the user vouches for, as `host_name` gives them."""
    any_host: bool = False
    """Off the loopback, the service has names that it cannot know, such as a container's."""

    def check(self, headers: Mapping[str, str]) -> None:
        host, origin = headers.get("host", "localhost"), headers.get("origin")
        # A browser's POST always has an `Origin`, so a page cannot pose as a proxied program.
        proxied = origin is None and any(name in headers for name in _PROXY_HEADERS)
        if not (self.any_host or proxied or self._is_ours(host_name(host))):
            raise Refusal(403, f"the Host {host!r} is not this service's: see --allow-host")
        if not (
            origin is None
            or origin.partition("://")[2] == host
            or host_name(origin) in self.names
            # A proxy may have rewritten the Host. Another site's page can send neither of these:
            # the browser sets the first, and asks our leave for the second, which we never give.
            or headers.get("sec-fetch-site") == "same-origin"
            or "x-requested-with" in headers
        ):
            raise Refusal(403, f"pages of {origin!r} may not use this service: see --allow-host")

    def _is_ours(self, name: str) -> bool:
        try:
            ip_address(name)  # No name server has a say in where an address leads.
        except ValueError:
            return name in self.names or name.rpartition(".")[2] == "localhost"
        return True


def host_name(address: str) -> str:
    """Without scheme, port or capitals; empty if there is none."""
    try:
        name = urlsplit(address if "://" in address else f"//{address}").hostname
    except ValueError:
        return ""
    return (name or "").removesuffix(".")
