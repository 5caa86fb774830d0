# @package _global_
# The ten folds of Errica et al. (2020), which docs/reference/datasets.md says how to get.
defaults: [_best_graphs, _self_]

protocol:
  path: ${oc.env:GDLBENCH_DATA,.}/splits/${oc.select:data.name,own}.json
