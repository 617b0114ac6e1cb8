"""The viewer's page as an output format."""

from bridging_plugin.viewer import write_page as write

__all__ = ["write"]
