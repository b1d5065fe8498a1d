"""`python -m berkson_service` is `berkson serve`."""

import argparse

from berkson.errors import BerksonError
from berkson_service import Settings, serve

parser = argparse.ArgumentParser(prog="python -m berkson_service")
Settings.add_arguments(parser)
try:
    serve(Settings.from_arguments(parser.parse_args()))
except BerksonError as error:
    parser.exit(2, f"error: {error}\n")
