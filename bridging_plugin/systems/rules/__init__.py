"""The rule-based resolver of Rösiger, Riester and Kuhn (2018), with its three rule sets."""

from bridging_plugin.systems.rules.parser import MissingParserError
from bridging_plugin.systems.rules.resolver import RULE_SETS, RuleResolver

__all__ = ["RULE_SETS", "MissingParserError", "RuleResolver"]
