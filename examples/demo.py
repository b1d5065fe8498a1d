"""Start the service, put three questions to it over gRPC, print the re-checked answers, and stop it."""

import re
import subprocess
import sys
from pathlib import Path

from berkson_client import Client

HERE = Path(__file__).parent
QUESTIONS = [
    ("Lemma 1: selection depends on the outcome, X -> Y -> S", "lemma1.dagitty", "P(Y | X)"),
    (
        "A case-control study (Didelez, Kreiner and Keiding 2010): the effect of hormone therapy",
        "hormone_therapy.dagitty",
        "P(TCI | do(HRT))",
    ),
    ("The same study: the odds ratio", "hormone_therapy.dagitty", "OR(TCI, HRT | Age, Smo)"),
]
SERVE = [sys.executable, "-m", "berkson_cli", "serve", "--port=0", "--http-port=0", "--log-level=warning"]


def main():
    with subprocess.Popen(SERVE, stdout=subprocess.PIPE, text=True) as service:
        try:
            address = re.search(r"gRPC at (\S+)", service.stdout.readline())
            if not address:
                sys.exit("The service did not start.")
            print(f"Started the service at {address[1]}.")
            with Client(address[1]) as client:
                for title, file, query in QUESTIONS:
                    answer = client.ask((HERE / file).read_text(encoding="utf-8"), query)
                    print(f"\n{title}\n{'=' * len(title)}\n{answer}")
        finally:
            service.terminate()
    print("\nThe client re-checked the evidence for each answer. The service has stopped.")


if __name__ == "__main__":
    main()
