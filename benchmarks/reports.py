"""Times the report of a plan with many nodes: writing it, and using it in headless Chromium."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import nodesmith

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests" / "python"))
from browsing import started_chromium
from support import deployment, instance_type, load, node_pool

RUNS = 5
# Each ends when the browser has drawn the result.
TIMED = """async (action) => {
  const table = document.querySelector("table[aria-label='New nodes']").closest(".table");
  const search = table.querySelector("input");
  const start = performance.now();
  if (action === "sort by name") table.querySelector("thead button").click();
  if (action === "next page") table.querySelector("[data-step='1']").click();
  if (action === "search") Object.assign(search, { value: "app-12" }).dispatchEvent(new Event("input"));
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return performance.now() - start;
}"""


def plan_of(nodes: int) -> nodesmith.Plan:
    """Ten pods fill a node. A workload has up to 50, in one of 40 namespaces."""
    choose = random.Random(0)
    workloads: list[object] = []
    left = 10 * nodes
    while left:
        replicas = min(left, choose.randint(1, 50) if choose.random() < 0.2 else choose.randint(1, 4))
        workloads.append(
            deployment(f"app-{len(workloads)}", replicas, "790m", f"team-{choose.randrange(40)}")
        )
        left -= replicas
    return nodesmith.solve(load(node_pool(), workloads, catalog=[instance_type("large", 8, 0.4)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    plan = plan_of(parser.parse_args().nodes)
    with tempfile.TemporaryDirectory() as folder, started_chromium() as browser:
        file = Path(folder) / "plan.html"
        start = time.perf_counter()
        plan.write_html(file)
        seconds, megabytes = time.perf_counter() - start, file.stat().st_size / 1e6
        print(f"{len(plan.new_nodes):,} nodes: {megabytes:.1f} MB, written in {seconds:.1f} s")
        times: dict[str, list[float]] = {"open": [], "sort by name": [], "next page": [], "search": []}
        for _ in range(RUNS):
            page = browser.new_page()
            page.goto(file.as_uri())
            times["open"].append(
                page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart")
            )
            for action in list(times)[1:]:
                times[action].append(page.evaluate(TIMED, action))
            page.close()
    for action, milliseconds in times.items():
        print(f"{action}: {statistics.median(milliseconds):.0f} ms")


if __name__ == "__main__":
    main()
