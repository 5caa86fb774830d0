# @package _global_
data:
  domain: cycles
  about: "your own: .seq files, in class folders or listed in a table"
  length: 24
