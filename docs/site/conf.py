"""Sphinx's settings. `build.py` gathers the pages and runs it."""

from pkgutil import resolve_name

from public import is_ours

project = "tinygnn"
extensions = [
    "docstrings",
    "myst_nb",
    "sphinx-mathjax-offline",
    "sphinx.ext.autodoc",
    "sphinx.ext.viewcode",
]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
nb_execution_mode = "cache"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 600
nb_merge_streams = True
highlight_language = "text"
smartquotes = False  # or --flag would become a dash

add_module_names = False
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "tinygnn"
html_static_path, html_css_files = ["site.css"], ["site.css"]
html_copy_source = html_show_copyright = False
html_show_search_summary = False  # it fetches pages, which a browser refuses to a local file


def _source_module(app, module, name):
    """An alias of a built-in type has no source, and the list of sources would link to nothing."""
    return None if is_ours(resolve_name(f"{module}:{name}")) else module


def setup(app):
    app.connect("viewcode-follow-imported", _source_module)
