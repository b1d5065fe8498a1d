"""Speed and memory, beside the peers. Run a module as `python -m benchmarks.NAME`."""
