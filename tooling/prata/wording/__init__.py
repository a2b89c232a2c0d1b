"""Sentences for owners, made from stored codes and the contract at the time of reading."""
