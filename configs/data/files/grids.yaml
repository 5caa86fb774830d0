# @package _global_
data:
  domain: grids
  about: "your own: images, in class folders or listed in a table, or NPZ arrays"
  size: ${oc.select:suggested.size,auto} # the longer side of an image; auto is the images' own, up to 64
  masks: null # a folder of masks, or a pattern such as {stem}_gt.png
suggested:
  presets:
    pixels: [{masks: "?*"}]
optim:
  label_smoothing: 0.1
