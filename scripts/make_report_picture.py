"""Takes the README's picture: the top of the example's report, in headless Chromium."""

import io
import subprocess
import sys
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests" / "python"))
from browsing import started_chromium  # noqa: E402

COMMAND = ["advise", "-f", "examples/eks", "-o", "html"]
WIDTH = 1060

if __name__ == "__main__":
    html = subprocess.check_output([sys.executable, "-m", "nodesmith", *COMMAND], cwd=ROOT, text=True)
    with started_chromium() as browser:
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200}, device_scale_factor=1.25)
        page.set_content(html)
        last = page.locator("#levers li").nth(1).bounding_box()
        picture = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"]})
    Image.open(io.BytesIO(picture)).convert("RGB").quantize(256).save(
        ROOT / "docs" / "report.png", optimize=True
    )
