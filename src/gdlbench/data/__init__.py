"""Downloads, the cache, splits and batches. Knows no domain."""
