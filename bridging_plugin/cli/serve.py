"""`bridging serve`: answer requests over HTTP, with the model loaded once."""

import argparse
import sys
from ipaddress import ip_address
from pathlib import Path

from bridging_plugin.cli.review_options import add_review_arguments, make_reviewer
from bridging_plugin.core.arguments import at_least
from bridging_plugin.integrations.service.admission import Gate
from bridging_plugin.integrations.service.app import make_app
from bridging_plugin.integrations.service.origins import Origins, host_name
from bridging_plugin.integrations.service.reviewing import HurriedReviewer, in_stages, unreviewed
from bridging_plugin.integrations.service.server import address, listen, require_server, serve

WARM_UP = "Ana bought a boat. The mast was cracked."


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    parser.add_argument(
        "--max-bytes",
        type=at_least(1),
        default=1_000_000,
        metavar="N",
        help="refuse a larger body with status 413 (default: %(default)s)",
    )
    parser.add_argument(
        "--max-queue",
        type=at_least(1),
        default=64,
        metavar="N",
        help="while this many requests are unanswered, refuse others with status 503 "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--review-timeout",
        type=at_least(1),
        default=120,
        metavar="SECONDS",
        help="answer a request after this long without the rest of its review "
        "(default: %(default)s)",
    )
    model = parser.add_argument_group("the model", "These work as in `bridging predict`.")
    model.add_argument("--model", help="fast (the default), best, or a model.tar.gz")
    model.add_argument("--encoder", metavar="DIR", help="a copy of the model's encoder")
    model.add_argument("--threshold", type=float, metavar="SCORE", help="a link's lowest score")
    model.add_argument(
        "--alternatives",
        type=at_least(0),
        default=0,
        metavar="N",
        help="keep each link's N next likeliest entities",
    )
    model.add_argument("--device", help="cpu, cuda or cuda:N")
    model.add_argument("--precision", choices=("float32", "bfloat16"), help="of the encoder")
    model.add_argument("--threads", type=at_least(1), metavar="N", help="CPU threads")
    add_review_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    require_server()
    if reviewer := make_reviewer(arguments):
        reviewer = HurriedReviewer(reviewer, arguments.review_timeout)
    with listen(arguments.host, arguments.port) as listener:
        # PyTorch takes seconds to import, which a port that is taken should not wait for.
        import torch

        from bridging_plugin.resolver import DEFAULT_MODEL, TOKENS_PER_BATCH, Resolver

        if arguments.threads is not None:
            torch.set_num_threads(arguments.threads)
        keys = ("encoder", "threshold", "alternatives", "device", "precision")
        options = {key: getattr(arguments, key) for key in keys}
        resolver = Resolver.load(arguments.model, reviewer=reviewer, **options)
        unreviewed(resolver, [WARM_UP])  # This loads the encoder, or says now why it cannot.
        model = Path(arguments.model or DEFAULT_MODEL).name
        gate = Gate(arguments.max_bytes, arguments.max_queue)
        names = {*arguments.allow_host, host_name(arguments.host)} - {""}
        public = not ip_address(listener.getsockname()[0]).is_loopback
        origins = Origins(names, any_host=public and not arguments.allow_host)
        annotate = in_stages(resolver, TOKENS_PER_BATCH, arguments.max_queue)
        app = make_app(model, origins, gate, annotate, arguments.review_model)
        sys.stderr.write(f"bridging: serving {model} at {address(listener)} (Ctrl-C stops it)\n")
        serve(app, gate, listener)
    return 0


def _name(text: str) -> str:
    if "*" in text or "," in text or not host_name(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not one name, such as links.example.org")
    return host_name(text)
