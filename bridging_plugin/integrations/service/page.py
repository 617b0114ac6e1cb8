"""The front page, and the HTML that it shows for a result."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from bridging_plugin.core.document import Document
from bridging_plugin.integrations.service.records import NOT_REVIEWED
from bridging_plugin.viewer import fragment

_TEMPLATES = Environment(
    loader=PackageLoader("bridging_plugin.integrations.service", "assets"),
    autoescape=True,
    undefined=StrictUndefined,
)


def front(model: str, reviewer: str | None) -> str:
    return _TEMPLATES.get_template("front.html").render(model=model, reviewer=reviewer)


def result(document: Document) -> str:
    template = _TEMPLATES.get_template("result.html")
    if document.not_annotated:
        return template.render(not_annotated=document.not_annotated)
    return template.render(
        viewer=fragment(document),
        explicit=document.explicit_text(),
        not_reviewed=document.extra.get(NOT_REVIEWED),
    )
