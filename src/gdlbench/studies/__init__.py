"""`compare` and `tune`: trials on validation data choose, and then ordinary runs are tested."""
