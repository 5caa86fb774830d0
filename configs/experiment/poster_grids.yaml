# @package _global_
# the poster's CNN on MNIST
defaults:
  - _poster_grids
  - _self_
  - override /domain: grids
  - override /model: blur_cnn
