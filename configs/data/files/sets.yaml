# @package _global_
defaults: [/data/_clouds, _self_]

data:
  domain: sets
  about: "your own: meshes and clouds, in class folders or listed in a table"
  log_size: true # each cloud is scaled, and this channel keeps its size
  extras: true # the files' columns beyond x, y and z
