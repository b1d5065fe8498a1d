"""Run the service: gRPC, and HTTP with the web page. Both listen on loopback by default."""

from argparse import ArgumentParser, Namespace

import berkson_service
from berkson_service.settings import Settings


def add_arguments(parser: ArgumentParser) -> None:
    Settings.add_arguments(parser)


def run(arguments: Namespace) -> None:
    berkson_service.serve(Settings.from_arguments(arguments))
