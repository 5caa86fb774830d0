# @package _global_
data:
  _target_: files
  domain: cycles
  about: "your own: .seq files, in class folders or listed in a table"
  path: null
  target: null
  length: 24
