"""Generates the table of what the generics of std may do with their type arguments."""
