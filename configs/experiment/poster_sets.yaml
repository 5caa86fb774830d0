# @package _global_
# the poster's DeepSets on ModelNet10
defaults:
  - _poster_sets
  - _self_
  - override /domain: sets
  - override /model: poster_deepsets
