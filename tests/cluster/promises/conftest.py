"""These tests mostly wait, so all that were selected run side by side, each in a thread of its own.

pytest then only collects their results. So a test may take no fixture but `sandbox`, and no parameters.
Nor can pytest-xdist share them out: each worker would run them all.
"""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

import pytest
from sandboxes import Sandbox
from testbeds import TESTBEDS, open_testbed

from shared_data import lacks_shared

MOST_CONTROL_PLANES = 2


def pytest_configure(config):
    config.addinivalue_line("markers", "testbed(name): which of testbeds.TESTBEDS the test runs on")


def testbed_of(item):
    marker = item.get_closest_marker("testbed")
    return marker.args[0] if marker else "defaults"


def is_skipped(item):
    return lacks_shared(item) or any(marker.args[0] for marker in item.iter_markers("skipif"))


def run_test(testbed, name, item, outcome):
    sandbox = Sandbox(testbed, name)
    try:
        with sandbox:
            item.obj(sandbox)
    except BaseException as error:
        item.add_report_section("call", "state", sandbox.last_state)
        outcome.set_exception(error)
    else:
        outcome.set_result(None)


def run_testbed(name, folder, outcomes, stopping):
    try:
        with open_testbed(name, folder, stopping) as testbed, ThreadPoolExecutor(len(outcomes)) as threads:
            for number, (item, outcome) in enumerate(outcomes.items()):
                threads.submit(run_test, testbed, f"t{number:02}", item, outcome)
    except Exception as error:
        for outcome in outcomes.values():
            if not outcome.done():
                outcome.set_exception(error)


@pytest.fixture(scope="session")
def outcomes(installed_programs, request, tmp_path_factory):
    """Starts every selected test, and gives each one's Future."""
    items = [
        item for item in request.session.items if "sandbox" in item.fixturenames and not is_skipped(item)
    ]
    futures = {item: Future() for item in items}
    stopping = threading.Event()
    with ThreadPoolExecutor(MOST_CONTROL_PLANES) as planes:
        for name in TESTBEDS:
            if own := {item: future for item, future in futures.items() if testbed_of(item) == name}:
                planes.submit(run_testbed, name, tmp_path_factory.mktemp(name), own, stopping)
        yield futures
        stopping.set()
        planes.shutdown(cancel_futures=True)


@pytest.fixture
def sandbox(outcomes, request):
    """pytest gets the Future. The test itself gets a Sandbox, from run_test()."""
    return outcomes[request.node]


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    pyfuncitem.funcargs["sandbox"].result()
    return True
