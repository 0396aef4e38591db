"""Sphinx settings. The site's root is the project's, so that the README and the notebooks are pages too."""

import re

project = "ergmlab"
copyright = "The ergmlab developers"
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/*.rst", "notebooks/*.ipynb"]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
mathjax3_config = {"tex": {"inlineMath": [["$", "$"], ["\\(", "\\)"]]}}  # results typeset formulas between dollars
nb_execution_mode = "off"  # the tests run the notebooks
autodoc_typehints = "none"
autodoc_default_options = {"members": True}
napoleon_use_ivar = True
html_theme = "furo"
html_title = "ergmlab"
autodoc_inherit_docstrings = False


def _keep_colons(_app, what, _name, _object, _options, lines):
    """Napoleon would read the words before a colon in a property's summary as its type."""
    if what in ("property", "attribute") and lines:
        lines[0] = lines[0].replace(": ", " — ")


def _keep_names_together(_app, _what, _name, _object, _options, lines):
    """Of several attributes that share an entry, Sphinx would read the first as a type. So no space may part them."""
    for number, line in enumerate(lines):
        lines[number] = re.sub(r"^(:ivar |:vartype )([^:]*)", lambda m: m[1] + m[2].replace(", ", ",\u200b"), line)


def setup(app):
    app.connect("autodoc-process-docstring", _keep_colons, priority=100)
    app.connect("autodoc-process-docstring", _keep_names_together, priority=600)
