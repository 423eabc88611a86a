"""Sphinx's settings for `make docs`. Neither the build nor the built pages use the network.

The pages are plain Markdown, so that they also read well in the repository. What only the site
needs is added by extension.py.
"""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path

project = "evocf"
release = installed_version("evocf")

sys.path.insert(0, str(Path(__file__).parent.parent))
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "docs.extension",
]
myst_heading_anchors = 3  # so that links to headings are spelled as on GitHub
highlight_language = "text"
smartquotes_action = "D"  # dashes only: docstrings quote strings such as "found"
copybutton_exclude = ".linenos, .gp, .go"  # copy the code without prompts and output

default_role = "code"  # docstrings put code between single backticks
add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # they name private aliases; the docstrings give the types in words
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries = False  # each name has a heading already

html_theme = "furo"
html_title = "evocf"
html_show_copyright = False
html_show_sphinx = False
html_copy_source = False
html_show_search_summary = False  # a page opened from a file may not fetch the others
html_static_path = ["static"]
html_css_files = ["site.css"]
