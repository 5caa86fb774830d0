# @package _global_
defaults: [/data/_atoms, _self_]

data:
  domain: atoms
  about: "your own: extended XYZ, or XYZ, SDF and CIF files with a table"
