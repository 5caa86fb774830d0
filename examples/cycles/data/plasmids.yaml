# @package _global_
data:
  _target_: plasmids
  domain: cycles
  about: "offline: random cycles that carry one of two restriction sites"
  samples: 2000
  length: 24
trainer:
  max_epochs: 5
