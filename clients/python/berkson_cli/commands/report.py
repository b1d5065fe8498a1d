"""Write one self-contained HTML page, or LaTeX, for a paper's appendix.

berkson report study.dagitty "P(Y | do(X))" --external Age --output appendix.html
berkson report study.dagitty -o appendix.tex --estimate --data study.csv --external-data census.csv
"""

from __future__ import annotations

import contextlib
import io
from argparse import REMAINDER, ArgumentParser, Namespace
from typing import TYPE_CHECKING

from berkson.errors import InputError
from berkson.explain.assumptions import command
from berkson.explain.latex import answer_latex
from berkson.explain.report import report_html
from berkson_api.mapping.evidence import read_answer
from berkson_api.mapping.problem import read_options, read_problem
from berkson_api.v1.evidence_pb2 import AskResponse
from berkson_api.v1.problem_pb2 import AskRequest
from berkson_cli import files, terminal
from berkson_cli.arguments import add_problem, add_server, ask_request, reasoner
from berkson_cli.commands.draw import format_of

if TYPE_CHECKING:
    from berkson.estimation.result import Estimate

_BY_SUFFIX = {".html": "html", ".htm": "html", ".tex": "latex"}


def add_arguments(parser: ArgumentParser) -> None:
    add_problem(parser)
    parser.add_argument("-o", "--output", default="-", metavar="FILE", help="default: standard output")
    parser.add_argument("--format", choices=("html", "latex"), help="default: by FILE's suffix, or html")
    add_server(parser)
    parser.add_argument(
        "--estimate", nargs=REMAINDER, help="add estimates: all that follows goes to berkson estimate"
    )


def run(arguments: Namespace) -> None:
    form = arguments.format or format_of(arguments.output, _BY_SUFFIX)
    flags, estimate = arguments.estimate, None
    if flags is not None:
        _add_estimate_flags(arguments, flags)
    request = ask_request(arguments)
    problem = read_problem(request)
    if arguments.output != "-":
        files.check_writable(arguments.output)
    if flags is None:
        with reasoner(arguments) as engine, terminal.progress("searching for a proof"):
            answer = read_answer(engine.call(request, AskResponse), problem)
    else:
        estimate = _estimate(arguments, request)
        answer = estimate.answer
    if form == "latex":
        text = answer_latex(answer, estimate)
    else:
        reproduce = command(
            problem, read_options(request.options), "estimate" if flags else "ask", flags or ()
        )
        text = report_html(answer, estimate, reproduce=reproduce)
    files.write(arguments.output, text)


def _add_estimate_flags(arguments: Namespace, flags: list[str]) -> None:
    from berkson_cli.commands import estimate

    estimate.add_arguments(parser := ArgumentParser("berkson report ... --estimate", usage="%(prog)s FLAGS"))
    graph, query = arguments.graph, arguments.query
    parser.parse_args(["-", *flags], arguments)
    arguments.graph, arguments.query = graph, arguments.query or query


def _estimate(arguments: Namespace, request: AskRequest) -> Estimate:
    """Through the very command that the report names, so that the two cannot differ."""
    from berkson_api.mapping.estimate import measured_problem, read_estimate
    from berkson_api.mapping.json import read_json
    from berkson_api.v1.estimate_pb2 import EstimateResponse
    from berkson_cli.commands import estimate

    if arguments.save_weights == "-":
        raise InputError("with a report, --save-weights needs a file", "BAD_OPTION")
    # The graph is passed as text, since standard input cannot be read twice.
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        estimate.run(Namespace(**vars(arguments) | {"graph": f"{request.graph.text}\n", "json": True}))
    response = read_json(printed.getvalue(), EstimateResponse)
    return read_estimate(response, measured_problem(request, response))
