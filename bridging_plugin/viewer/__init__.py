"""Documents as HTML, with their links drawn: a page of its own, or a cell of a notebook."""

from bridging_plugin.viewer.page import fragment, write, write_error_page

__all__ = ["fragment", "write", "write_error_page"]
