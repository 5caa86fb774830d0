# @package _global_
# It is not downloaded: docs/reference/datasets.md says how to get it.
defaults: [files, _self_]

data:
  domain: grids
  about: 300 micrographs of white blood cells, with masks (Zheng et al. 2018)
  path: ${oc.env:GDLBENCH_DATA,.}/masks/WBC
  masks: "{stem}.png"
