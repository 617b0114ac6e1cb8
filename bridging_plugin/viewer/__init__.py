"""Documents as HTML, with their links drawn: a page of its own, or a cell of a notebook."""

from bridging_plugin.viewer.page import fragment, write_error_page, write_page

__all__ = ["fragment", "write_error_page", "write_page"]
