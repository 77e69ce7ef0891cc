"""URLs in, rules out: learn which URLs of a site are aliases, and give each its normal form."""

from dust.batch import learn
from dust.files import RuleFileError, read_rules
from dust.rule import Rule
from dust.ruleset import RuleSet

__all__ = ["Rule", "RuleFileError", "RuleSet", "learn", "read_rules"]
