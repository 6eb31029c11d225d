"""Reads a report in headless Chromium, by what a person sees."""

import contextlib
import os
import re
import shutil

import pytest

TAGS = "</template></script></title><img src=x onerror=alert(1)>$x^2$&amp;\"'"
# As much as the loader lets into a name: no space, no slash and no `<...>`.
MARKUP = "\"'>&amp;<img"
HOURS_A_MONTH = 730
PHONE, LAPTOP = 360, 1280

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextlib.contextmanager
def started_chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


def amount(text):
    """The first number in `~$1,200.50 a month`, with its sign."""
    found = re.search(r"(\N{MINUS SIGN}?)\$?(\d[\d,]*(?:\.\d+)?)", text)
    return float(found[2].replace(",", "")) * (-1 if found[1] else 1)


def cents(dollars):
    return pytest.approx(dollars, abs=0.00501)


def a_month(hourly):
    return cents(hourly * HOURS_A_MONTH)


class Report:
    def __init__(self, browser, file, width=LAPTOP, **settings):
        self.complaints, self.requests = [], []
        self._address = file.as_uri()
        self.page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **settings)
        self.page.set_default_timeout(20_000)
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(self._address)

    def close(self):
        self.page.close()
        assert self.complaints == []
        assert self.requests == [self._address]

    def text(self, selector="body"):
        return " ".join(self.page.locator(selector).all_inner_texts())

    def figure(self, label):
        """One of the figures under the headline, and the remark below it."""
        found = self.page.locator(".figures > div", has=self.page.get_by_text(label, exact=True))
        return amount(found.locator("b").inner_text()), found.locator("small").inner_text()

    def table(self, title):
        return self.page.locator(".table", has=self.page.get_by_label(title, exact=True))

    def rows(self, title, part="tbody"):
        """The cells of the rows that are shown."""
        rows = self.table(title).locator(f"{part} tr")
        return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))")

    def numbers(self, title):
        """The first rows behind a chart."""
        heading = self.page.get_by_role("heading", name=title, exact=True)
        self.page.locator("figure", has=heading).locator("details").evaluate("details => details.open = true")
        return self.rows(title)

    def amounts(self, title, column):
        """By the first line of each row's name."""
        return {row[0].splitlines()[0]: amount(row[column]) for row in self.rows(title)}

    def total(self, title):
        [row] = self.rows(title, "tfoot")
        return [amount(cell) for cell in row[1:]]

    def assert_shows_markup_as_text(self, *selectors, markup=MARKUP):
        assert self.page.locator("img, [onerror]").count() == 0
        assert self.page.locator("script").count() == 1
        for selector in selectors:
            assert markup in self.text(selector)

    def assert_fits_every_width(self):
        """Nothing sticks out of the window or its cell, and each chart has one drawing that can be read."""
        for width in (PHONE, 768, LAPTOP):
            self.page.set_viewport_size({"width": width, "height": 800})
            overflowing = self.page.locator("html, th, td, .figures > div").evaluate_all(
                "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.innerText)"
            )
            assert overflowing == []
            for chart in self.page.locator(".drawing").all():
                [drawing] = chart.locator("svg:visible").all()
                assert drawing.locator("text").first.bounding_box()["height"] >= 10
