# @package _global_
# the poster's MLP on one split of MUTAG
defaults:
  - _poster_graphs
  - _self_
  - override /domain: graphs
  - override /model: mlp
  - override /protocol: holdout

model:
  width: 64
