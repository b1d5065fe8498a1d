"""From a click in the drawing of a 30-node graph to its answer on the page. It needs Chromium."""

from __future__ import annotations

import os
import shutil
import statistics
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from benchmarks.graphs import biased_case
from benchmarks.service_harness import service
from benchmarks.timing import print_table

# The clock is the browser's own, so the driver's delays do not count.
TIMED_CLICK = """button => new Promise((done) => {
  const answer = document.querySelector("#answer"), start = performance.now();
  new MutationObserver(() => answer.ariaBusy === "false" && done(performance.now() - start))
    .observe(answer, {attributes: true});
  button.click();
})"""


def main() -> None:
    times = []
    with service() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        for case in (biased_case(30, seed) for seed in range(5)):
            page = browser.new_page()
            page.goto(f"{server.url}/#{urlencode({'graph': case.text, 'query': case.query})}")
            page.wait_for_selector("#answer[aria-busy=false]")
            for name in sorted({v for v, _ in case.edges} - {case.outcome})[:8]:
                page.locator(f'.node[data-name="{name}"]').press("Enter")
                times.append(
                    float(page.get_by_role("button", name="Given", exact=True).evaluate(TIMED_CLICK))
                )
    row = [len(times), statistics.median(times), max(times)]
    print_table("A click to its answer, on 30 nodes", ["clicks", "median ms", "slowest ms"], [row])


if __name__ == "__main__":
    main()
