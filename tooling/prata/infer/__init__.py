"""Drafts a contract from data. Every judgement of a value is the value macros' own."""
