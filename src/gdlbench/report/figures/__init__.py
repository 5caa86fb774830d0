"""Each figure is a function that returns a matplotlib Figure. None needs pyplot or a display."""
