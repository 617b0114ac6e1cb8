"""What a program can rely on, as plain JSON: flags, registered names, config keys and the API."""

import argparse
import inspect
import typing
from unittest.mock import patch

from allennlp import commands
from allennlp.common import Registrable
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

import bridging_plugin
from bridging_plugin.cli import main


def surface(resolvers):
    """`resolvers` has one for each model type. The result is flat: `{what: value}`."""
    commands.import_plugins()
    found = dict(_flags()) | dict(_registered()) | dict(_python())
    for kind, resolver in resolvers.items():
        if settings := getattr(resolver._annotator, "settings", None):
            found |= dict(_keys(f"config {kind} model", type(settings)))
    return found


def _flags():
    with patch.object(argparse.ArgumentParser, "parse_args", lambda parser, _: parser):
        for name in main.COMMANDS:
            (subparsers,) = main._parse([name])._subparsers._group_actions
            yield from _options(f"bridging {name}", subparsers.choices[name])
    for name in commands.Subcommand.list_available():
        if _is_ours(command := commands.Subcommand.by_name(name)):
            parser = command().add_subparser(argparse.ArgumentParser().add_subparsers())
            yield from _options(f"allennlp {name}", parser)


def _options(command, parser):
    positional = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        for flag in action.option_strings or [f"argument {positional.index(action) + 1}"]:
            yield f"{command} {flag}", "required" if action.required else "optional"
            if isinstance(action.default, str | int | float):
                yield f"{command} {flag} default", action.default
            for choice in action.choices or ():
                yield f"{command} {flag} {choice}", "optional"


def _registered():
    for name in bridging_plugin.registry.losses.names():
        yield f"config constrained_mtl model.loss.kind {name}", "optional"
    for base, entries in Registrable._registry.items():
        for name, (registered, _) in entries.items():
            if _is_ours(registered):
                yield f"{base.__name__} {name}", "optional"
                if base.__name__ in ("DatasetReader", "DataLoader", "Optimizer", "Predictor"):
                    for own in filter(_is_ours, registered.__mro__):
                        yield from _parameters(f"{base.__name__} {name}", own.__init__)


def _python():
    for name in bridging_plugin.__all__:
        public = getattr(bridging_plugin, name)
        if inspect.ismodule(public):
            yield from ((f"python {name}.{member}", "optional") for member in public.__all__)
            continue
        for member, value in vars(public).items():
            if member in ("__init__", "__call__") or not member.startswith("_"):
                yield f"python {name}.{member}", "optional"
                if inspect.isroutine(value) and callable(function := getattr(public, member)):
                    yield from _parameters(f"python {name}.{member}", function, places=True)


def _parameters(owner, function, places=False):
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if name != "self" and name[0] != "_" and parameter.kind is not parameter.VAR_KEYWORD:
            need = "required" if parameter.default is parameter.empty else "optional"
            by_place = places and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            yield f"{owner}({name})", f"{need}, at {place}" if by_place else need


def _keys(path, settings):
    for name, field in settings.model_fields.items():
        blocks = [
            kind
            for kind in (field.annotation, *typing.get_args(field.annotation))
            if inspect.isclass(kind) and issubclass(kind, BaseModel)
        ]
        if field.is_required():
            yield f"{path}.{name}", "required"
        elif not isinstance(field.default, BaseModel):
            yield f"{path}.{name}", to_jsonable_python(field.default)
        for block in blocks:
            yield from _keys(f"{path}.{name}", block)
        if typing.get_origin(field.annotation) is typing.Literal:
            for choice in typing.get_args(field.annotation):
                yield f"{path}.{name} {choice}", "optional"


def _is_ours(registered):
    return registered.__module__.startswith("bridging_plugin.")
