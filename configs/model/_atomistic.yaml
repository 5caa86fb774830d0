# What the models of atoms share. Each gives its own `interactions`.
claims: [rotation, reflection, translation, permutation]

basis: 8 # the number of functions of each distance
aggregation: auto # sum or mean over the atoms: whichever fits the training targets better
choices:
  aggregation: [auto, sum, mean]

blocks:
  - {_target_: embedding, width: "${model.width}", cutoff: "${data.cutoff}", basis: "${model.basis}"}
  - ${model.interactions}
  - {_target_: atomwise, width: "${model.width}"}
invariant: {_target_: aggregate, by: sum} # a mean is made of it afterwards
