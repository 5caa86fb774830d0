# @package _global_
# the poster's MLP on ModelNet10
defaults:
  - _poster_sets
  - _self_
  - override /domain: sets
  - override /model: mlp

model:
  width: 4096
