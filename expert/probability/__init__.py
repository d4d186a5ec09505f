"""Bayesian networks in a rulebase. Only a rulebase that has one imports this, and with it NumPy."""
