# @package _global_
defaults:
  - override /data: mutag
  - override /model: gin

domain:
  name: graphs
  _target_: graphs
  about: graphs, whose nodes have no order
  groups: [permutation]
  baselines: [structure_blind, size_only]
