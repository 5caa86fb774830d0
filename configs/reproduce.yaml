# What `gdlbench reproduce` runs. The published figures are from the author's repository,
# github.com/gabjp/GDL-SGG at commit 1075a64.
experiments:
  sets:
    runs:
      - {model: DeepSets, experiment: poster_sets, accuracy: 0.8976}
      - {model: MLP, experiment: poster_sets_mlp, accuracy: 0.4361}
    notes:
      - >-
        The poster draws 1,024 points from the mesh at each use. We draw them from 4,096 points
        of a mesh; a fixed cloud keeps its points, in a fresh order.
      - DeepSets' last linear layer on the points runs after the mean, which is the same function.
  graphs:
    runs:
      - {model: GIN, experiment: poster_graphs, accuracy: 0.8947}
      - {model: MLP, experiment: poster_graphs_mlp, accuracy: 0.8684}
    many_splits: true
    notes:
      - Our split of 150 and 38 molecules is not the poster's, and one molecule is 2.6 points.
  grids:
    runs:
      - {model: CNN, experiment: poster_grids, accuracy: 0.9891, parameters: 16794}
      - {model: MLP, experiment: poster_grids_mlp, accuracy: 0.9798, parameters: 55306}
    notes:
      - >-
        The blur is the 3×3 circular one that was meant; the author's code made it 16 wide and
        padded with zeros. With its stride of 2, the CNN is exact for even shifts only.

# `minutes` are rough times on two CPU cores. `repeats` of five folds give the many splits.
budgets:
  poster:
    label: The poster's architectures and recipes.
    repeats: 6
    minutes: {sets: 22, graphs: 1, grids: 6}
    overrides: {sets: [], graphs: [], grids: []}
  quick:
    label: The poster's architectures with short recipes. This is not the poster's recipe.
    repeats: 2
    minutes: {sets: 1.2, graphs: 0.3, grids: 1}
    overrides:
      sets: [data.points=256, data.pool=1024, trainer.max_epochs=6]
      graphs: [trainer.max_epochs=40]
      grids: [trainer.max_epochs=3]
  offline:
    label: The poster's architectures with short recipes on offline data. This is not the poster's recipe.
    repeats: 1
    minutes: {sets: 0.7, graphs: 0.5, grids: 0.3}
    overrides:
      sets: [data=shapes, protocol=holdout, data.points=128, data.pool=512, trainer.max_epochs=24]
      graphs: [data=motifs, trainer.max_epochs=20]
      grids: [data=digits, protocol=holdout, trainer.max_epochs=20]
