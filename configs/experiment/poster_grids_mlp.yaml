# @package _global_
# the poster's MLP on MNIST
defaults:
  - _poster_grids
  - _self_
  - override /domain: grids
  - override /model: mlp

model:
  width: 64
