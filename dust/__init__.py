"""URLs in, rules out: learn which URLs of a site are aliases, and give each its normal form.

The names below are public. The modules are not.
"""

from dust.learning.batch import learn
from dust.rules.files import RuleFileError, read_rules
from dust.rules.rule import Rule
from dust.rules.ruleset import RuleSet

__all__ = ["Rule", "RuleFileError", "RuleSet", "learn", "read_rules"]
