# @package _global_
defaults:
  - files: ${domain}
  - _self_

data:
  _target_: files
  path: null # a folder, a zip archive or a table
  target: null # the column, key or attribute to predict; or several, as a list or a pattern
  level: auto # where the targets lie: auto, sample, or point for each point or node
  task: auto # the kind of target: auto, classification or regression
  log_target: auto # whether numbers are fitted on a log scale: auto, true or false
  split: null # a column that says train, validation or test
  group: null # a column whose equal values stay on one side of each split
  features: [] # columns of numbers that the model may see
  file: null # the column of file names, if several could be it
