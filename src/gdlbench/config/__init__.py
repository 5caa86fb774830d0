"""From the command line and YAML to typed values. Imports no torch."""
