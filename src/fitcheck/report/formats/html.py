"""A report as one self-contained page, or as part of one."""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from fitcheck.report.document import Report
from fitcheck.report.text import inert


def html(report: Report) -> str:
    page = _template("page.html").render(report=report, pictures=_pictures(report))
    return page.encode("ascii", "xmlcharrefreplace").decode()


def fragment(report: Report) -> str:
    """For a notebook, which brings its own styles."""
    return _template("fragment.html").render(report=report)


def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader(__package__ or "", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    return environment.get_template(name)


def _pictures(report: Report) -> list[tuple[str, str]]:
    """Each chart's title and SVG. As an image, an SVG can neither run nor fetch anything."""
    if not (charts := report.charts()):
        return []
    from fitcheck.report.formats.picture import picture

    width = 6 if len(charts) == 1 else 4.8
    return [
        (each.title, base64.b64encode(picture([each], "svg", width)).decode()) for each in charts
    ]
