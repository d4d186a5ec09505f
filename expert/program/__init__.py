"""A compiled rulebase: what `compile` makes, and what every case then reads."""
