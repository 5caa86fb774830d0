defaults: [_graph_network, _self_]

name: gin
domain: graphs
about: graph isomorphism network (Xu et al. 2019)

layer: {_target_: gin, width: "${model.width}"}
