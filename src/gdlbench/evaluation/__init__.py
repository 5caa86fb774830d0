"""Metrics, the symmetry audit and statistics."""
