site_name: gdlbench
site_description: Learn what a symmetry buys, and whether a model really has it.
use_directory_urls: false # so that the site opens from its folder, without a server
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [scripts/source_links.py]

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, toc.integrate]
  palette:
    primary: blue grey
markdown_extensions:
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.superfences

nav:
  - Quick start: README.md
  - Tutorial: tutorial.md
  - Your own work:
      - own-table.md
      - own-data.md
      - own-models.md
      - nodes.md
      - segmentation.md
      - atoms.md
      - predict.md
  - Symmetry:
      - compare.md
      - audit.md
      - symmetry.md
  - Experiments:
      - training.md
      - tune.md
      - report.md
      - resuming.md
      - coming-from.md
      - extending.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/api.md
      - reference/catalogue.md
      - reference/formats.md
      - reference/outputs.md
      - reference/datasets.md
      - reference/models.md
      - reference/training.md
      - reference/studies.md
      - reference/audit.md
      - reference/statistics.md
      - reference/limits.md
      - architecture.md
  - Measurements:
      - results.md
      - molecules.md
      - reproduce.md
      - benchmarks.md
