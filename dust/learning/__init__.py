"""From clusters to rules: tokens, alignment, candidates, validation, and the decision tree."""
