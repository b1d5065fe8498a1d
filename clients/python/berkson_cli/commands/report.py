"""Write one self-contained HTML page, or LaTeX, for a paper's appendix.

berkson report study.dagitty "P(Y | do(X))" --external Age --output appendix.html
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from berkson.explain.assumptions import command
from berkson.explain.latex import answer_latex
from berkson.explain.report import report_html
from berkson_api.mapping.evidence import read_answer
from berkson_api.mapping.problem import read_options, read_problem
from berkson_api.v1.evidence_pb2 import AskResponse
from berkson_cli import files, terminal
from berkson_cli.arguments import add_problem, add_server, ask_request, reasoner
from berkson_cli.commands.draw import format_of

_BY_SUFFIX = {".html": "html", ".htm": "html", ".tex": "latex"}


def add_arguments(parser: ArgumentParser) -> None:
    add_problem(parser)
    parser.add_argument("-o", "--output", default="-", metavar="FILE", help="default: standard output")
    parser.add_argument("--format", choices=("html", "latex"), help="default: by FILE's suffix, or html")
    add_server(parser)


def run(arguments: Namespace) -> None:
    request = ask_request(arguments)
    form = arguments.format or format_of(arguments.output, _BY_SUFFIX)
    if arguments.output != "-":
        files.check_writable(arguments.output)
    with reasoner(arguments) as engine, terminal.progress("searching for a proof"):
        answer = read_answer(engine.call(request, AskResponse), read_problem(request))
    reproduce = command(answer.problem, read_options(request.options))
    text = answer_latex(answer) if form == "latex" else report_html(answer, reproduce=reproduce)
    files.write(arguments.output, text)
