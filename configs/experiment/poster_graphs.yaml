# @package _global_
# the poster's GIN on one split of MUTAG
defaults:
  - _poster_graphs
  - _self_
  - override /domain: graphs
  - override /model: poster_gin
  - override /protocol: holdout
