"""The rule language: its lexer, parser, syntax tree and printer, and the diagnosis of syntax errors."""
