# @package _global_
# a few seconds of training for the tutorial's first exercise
defaults:
  - override /domain: grids
  - override /data: digits
  - override /model: exercise1
  - override /protocol: holdout
  - override /logger: none

domain:
  groups: [even_shift]
trainer:
  max_epochs: 2
