defaults: [_graph_network, _self_]

name: mpnn
domain: graphs
about: the general message-passing layer, with edge features (Gilmer et al. 2017)

layer: {_target_: message_passing, width: "${model.width}"}
