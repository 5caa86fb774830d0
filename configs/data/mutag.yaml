# @package _global_
defaults: [tu, _self_]

data:
  domain: graphs
  about: 188 molecules, mutagenic or not (Debnath et al. 1991)
  name: MUTAG
# Chosen on validation parts of other folds of these same molecules, so not nested.
suggested:
  aggregation: [sum, mean, max]
  scaling: none
optim:
  lr: 0.01
trainer:
  max_epochs: 26
