"""Renews the output that the README and the guides show, and the pictures. It needs Chromium."""

import contextlib
import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import fewest

DOCS = Path(__file__).resolve().parent
README = DOCS.parent / "README.md"
GUIDES = [DOCS / "guides" / f"{name}.md" for name in ("biomarkers", "sensors", "survival")]
DATA = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^```console\n\$ fewest ((?:.*\\\n)*.*)\n((?s:.*?))^```$", re.MULTILINE)
WIDTH, HEIGHT, GAP = 1000, 720, 16


def renew_output(page, *more_arguments):
    """Runs the page's first command, and puts what it printed under it."""
    text = page.read_text(encoding="utf-8")
    found = COMMAND.search(text)
    arguments = [*shlex.split(found[1].replace("\\\n", " ")), *more_arguments]
    command = [sys.executable, "-m", "fewest", *arguments]
    printed = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    page.write_text(text[: found.start(2)] + printed + text[found.end(2) :], encoding="utf-8")


def photograph(report, path):
    """The answer and the curve of sizes side by side, in few colours to keep the file small."""
    picture = Image.new("RGB", (2 * WIDTH + GAP, HEIGHT), "lightgrey")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        for left, anchor in ((0, ""), (WIDTH + GAP, "#size")):
            page.goto(report.resolve().as_uri() + anchor)
            picture.paste(Image.open(io.BytesIO(page.screenshot())), (left, 0))
    picture.quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        renew_output(README, "--out", "demo")
        photograph(Path("demo/report.html"), DOCS / "report.png")
        fewest.report.save_picture(fewest.load("demo"), DOCS / "curve.png")
        for guide in GUIDES:
            exec(DATA.search(guide.read_text(encoding="utf-8"))[1], {})
            renew_output(guide)
