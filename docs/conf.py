"""Sphinx's settings for `make docs`. Neither the build nor the built pages use the network.

The pages are plain Markdown, so that they also read well in the repository. What only the site
needs is added here.
"""

import re
from importlib.metadata import version as installed_version

project = "evocf"
release = installed_version("evocf")

extensions = ["myst_parser", "sphinx_copybutton"]
myst_heading_anchors = 3  # so that links to headings are spelled as on GitHub
highlight_language = "text"
smartquotes = False  # which would turn the -- of a flag into a dash
copybutton_exclude = ".linenos, .gp, .go"  # copy the code without prompts and output

html_theme = "furo"
html_title = "evocf"
html_show_copyright = False
html_show_sphinx = False
html_copy_source = False

LISTED_PAGE = re.compile(r"^\| \[(.+?)\]\((\S+)\.md\)", re.MULTILINE)


def add_sidebar(app, name, source):
    """Each heading of index.md becomes a part of the sidebar, with the pages of its table."""
    if name != "index":
        return
    for part in source[0].split("\n## ")[1:]:
        heading = part.splitlines()[0]
        pages = "\n".join(f"{title} <{path}>" for title, path in LISTED_PAGE.findall(part))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{pages}\n```\n"


def setup(app):
    app.connect("source-read", add_sidebar)
