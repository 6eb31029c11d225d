import functools
import json
import signal

import pytest

pytest.register_assert_rewrite("browsing", "repositories", "support")

from repositories import rendering_tools  # noqa: E402, F401 - A fixture.


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_interrupts():
    """A shell starts a background job with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def cluster(tmp_path):
    """Makes a Cluster from objects."""
    from support import Cluster

    return functools.partial(Cluster, tmp_path)


@pytest.fixture
def diff(tmp_path):
    """Runs `nodesmith diff`. A list of objects stands for a file that holds them."""
    from support import call, run
    from test_diff import SMALL

    def saved(number, argument):
        if not isinstance(argument, list):
            return argument
        (tmp_path / f"{number}.json").write_text(json.dumps(argument))
        return f"{number}.json"

    def ran(*arguments, catalog=SMALL, **settings):
        arguments = [*arguments, "--instance-types", catalog]
        command = run if settings or "-" in arguments else call
        return command("diff", *(saved(*entry) for entry in enumerate(arguments)), cwd=tmp_path, **settings)

    return ran


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole session: Playwright keeps an event loop running in this thread."""
    from browsing import started_chromium

    with started_chromium() as browser:
        yield browser


@pytest.fixture
def show(chromium, tmp_path):
    """Opens HTML from a file. The test fails if a page complains or asks for anything."""
    from browsing import Report

    reports = []

    def opened(html, **settings):
        assert html.startswith("<!DOCTYPE html>")
        file = tmp_path / f"report-{len(reports)}.html"
        file.write_text(html, encoding="ascii")
        reports.append(Report(chromium, file, **settings))
        return reports[-1]

    yield opened
    for report in reports:
        report.close()
