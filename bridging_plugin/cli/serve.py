"""`bridging serve`: answer requests over HTTP, with the model loaded once."""

import argparse
import sys
from ipaddress import ip_address
from pathlib import Path

from bridging_plugin.cli.models import add_model_arguments, load, make_reviewer
from bridging_plugin.core.arguments import add_number, at_least
from bridging_plugin.integrations.service.admission import Gate, Origins, host_name
from bridging_plugin.integrations.service.app import (
    address,
    listen,
    make_app,
    require_server,
    serve,
)
from bridging_plugin.integrations.service.batching import in_stages, share_one_heap


def add_serve_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; whoever reaches it can use the service "
        "(default: %(default)s, this machine alone)",
    )
    parser.add_argument(
        "--port", type=at_least(0), default=8000, help="0 takes a free one (default: %(default)s)"
    )
    parser.add_argument(
        "--allow-host",
        type=_name,
        action="append",
        default=[],
        metavar="NAME",
        help="a name under which browsers reach the service, such as a proxy's; may be repeated",
    )
    add_number(parser, "--max-bytes", 1, 1_000_000, "refuse a larger body with status 413")
    busy = "while this many requests are unanswered, refuse others with status 503"
    add_number(parser, "--max-queue", 1, 64, busy)
    parser.add_argument(
        "--review-timeout",
        type=at_least(1),
        default=120,
        metavar="SECONDS",
        help="answer a request after this long without the rest of its review "
        "(default: %(default)s)",
    )
    add_model_arguments(parser)


def run_serve(arguments: argparse.Namespace) -> None:
    require_server()
    share_one_heap()
    if reviewer := make_reviewer(arguments):
        reviewer.check_key()
    with listen(arguments.host, arguments.port) as listener:
        from bridging_plugin.resolver import DEFAULT_MODEL, TOKENS_PER_BATCH

        resolver = load(arguments, reviewer)
        resolver.warm_up()
        model = Path(arguments.model or DEFAULT_MODEL).name
        gate = Gate(arguments.max_bytes, arguments.max_queue)
        names = {*arguments.allow_host, host_name(arguments.host)} - {""}
        public = not ip_address(listener.getsockname()[0]).is_loopback
        origins = Origins(names, any_host=public and not arguments.allow_host)
        annotate = in_stages(
            resolver, TOKENS_PER_BATCH, arguments.max_queue, arguments.review_timeout
        )
        app = make_app(model, origins, gate, annotate, arguments.review_model)
        sys.stderr.write(f"bridging: serving {model} at {address(listener)} (Ctrl-C stops it)\n")
        serve(app, gate, listener)


def _name(text: str) -> str:
    if "*" in text or "," in text or not host_name(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not one name, such as links.example.org")
    return host_name(text)
