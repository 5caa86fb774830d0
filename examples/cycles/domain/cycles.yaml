# @package _global_
defaults:
  - override /data: plasmids
  - override /model: cycle_cnn

domain:
  name: cycles
  _target_: cycles.DOMAIN
  about: sequences that have no first letter
  groups: [rotation]
