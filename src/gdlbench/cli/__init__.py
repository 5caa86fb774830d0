"""Parses, calls one function, prints. Imports no torch until there is work."""
