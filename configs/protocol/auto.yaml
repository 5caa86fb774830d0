# The official test set if there is one, else k-fold under 2,000 samples, else holdout.
name: auto
test: 0.2
folds: null # a number asks for k-fold
repeats: 1
