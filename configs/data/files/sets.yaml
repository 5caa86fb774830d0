# @package _global_
defaults: [/data/_clouds, _self_]

data:
  domain: sets
  about: "your own: meshes and clouds, in class folders or listed in a table"
  log_size: auto # whether a cloud's log radius is a channel; auto is true for numbers, and false for classes
  extras: true # whether the files' columns beyond x, y and z are channels
suggested:
  presets:
    points: # a folder or an archive has no columns, so a target is one of each cloud's
      - {level: point}
      - {level: auto, target: "?*", path: "*/"}
      - {level: auto, target: "?*", path: "*.zip"}
