name: holdout
test: 0.2 # unless the dataset has an official test set
