"""The site. Its source is the whole clone, so that a link works alike there and in the clone."""

import re
import shutil
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]

project = "fewest"
release = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "benchmarks/**"]
exclude_patterns = [".*", "build", "src", "tests"]
myst_heading_anchors = 3
smartquotes = False

default_role = "py:obj"
autodoc_default_options = {"undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_param = False  # Or else plain words in a type, such as "names", become links.
napoleon_custom_sections = [("Attributes", "params_style")]  # One entry may name several.
add_module_names = False

html_theme = "furo"
html_theme_options = {"light_css_variables": {"code-font-size": "11.5px"}}  # 100 characters fit.
html_title = f"fewest {release}"
html_show_copyright = html_show_sourcelink = html_copy_source = False


def add_contents(app, name, source):
    """The README's table of pages is the site's menu, with a row for each heading."""
    if name == "README":
        for caption, row in re.findall(r"^\| (.+?) \| (\[.+) \|$", source[0], re.MULTILINE):
            pages = "\n".join(re.findall(r"\]\((.+?)\.\w+\)", row))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"
    elif name.startswith("benchmarks/"):
        source[0] = f"---\norphan: true\n---\n{source[0]}"


def add_index(app, error):
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("build-finished", add_index)
