"""Decide whether a query can be recovered from a selected sample, and prove it.

berkson ask "X -> Y -> S" "P(Y | X)" --selection S
berkson ask study.dagitty "P(Y | do(X))" --external Age,Sex --save answer.json
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from berkson_api.mapping.evidence import write_answer
from berkson_api.mapping.saved import saved_text
from berkson_cli import files, terminal
from berkson_cli.arguments import add_json, add_problem, add_server, ask_request, reasoner


def add_arguments(parser: ArgumentParser) -> None:
    add_problem(parser)
    parser.add_argument("--save", metavar="FILE", help="write the problem and its answer, for berkson audit")
    add_json(parser)
    add_server(parser)


def run(arguments: Namespace) -> None:
    request = ask_request(arguments)
    with reasoner(arguments) as engine, terminal.progress("searching for a proof"):
        if arguments.save:
            files.check_writable(arguments.save)
        answer = engine.answer(request)
    if arguments.save:
        files.write(arguments.save, terminal.inert(saved_text(request, write_answer(answer))))
    if arguments.save == "-":
        return
    if arguments.json:
        terminal.show_json(write_answer(answer))
    else:
        terminal.show(str(answer))
