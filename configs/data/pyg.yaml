# @package _global_
defaults: [_graphs, _self_]

data:
  _target_: pyg
  domain: graphs
  about: any dataset class of PyG, by data.name, with its arguments under data.args
  name: null
  args: {} # the arguments of the dataset's class
  task: auto # or classification, or regression
  log_target: auto
suggested:
  presets: # for the classes that hold one graph, whose nodes are the samples
    citations: [{name: planetoid}]
    nodes: [
      {name: actor}, {name: airports}, {name: amazon}, {name: attributedgraphdataset},
      {name: citationfull}, {name: coauthor}, {name: corafull}, {name: deezereurope},
      {name: facebookpagepage}, {name: flickr}, {name: github}, {name: heterophilousgraphdataset},
      {name: karateclub}, {name: lastfmasia}, {name: linkxdataset}, {name: twitch}, {name: webkb},
      {name: wikics}, {name: wikipedianetwork},
    ]
optim:
  lr: 0.003
