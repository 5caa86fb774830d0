# Folds from a JSON file laid out like a run's splits.json.
name: file
path: null
