# @package _global_
# a few seconds of training for the tutorial's second exercise
defaults:
  - override /domain: sets
  - override /data: shapes
  - override /model: exercise2
  - override /protocol: holdout
  - override /logger: none

domain:
  groups: [permutation]
data:
  points: 48
trainer:
  max_epochs: 4
