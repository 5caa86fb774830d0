# @package _global_
# a few seconds of training for the tutorial's third exercise
defaults:
  - override /domain: graphs
  - override /data: motifs
  - override /model: exercise3
  - override /protocol: holdout
  - override /logger: none

trainer:
  max_epochs: 3
